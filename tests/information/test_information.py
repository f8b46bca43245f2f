import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import mutual_info_score

import roframe as ro
from roframe import information as info


def reference(x, y):
    return mutual_info_score(*(np.unique(each, return_inverse=True)[1] for each in (x, y))) / math.log(2)


@pytest.mark.parametrize("copies", [1, 25, 333])
def test_two_fair_coins(copies):
    def measures(a, b):
        pair = info.joint_entropy, info.conditional_entropy, info.mutual_information
        return [info.entropy(a), *(measure(a, b) for measure in pair)]

    first, second = [0, 0, 1, 1] * copies, [0, 1, 0, 1] * copies
    assert measures(first, second) == [1, 2, 1, 0]
    assert measures(first, first) == [1, 1, 0, 1]


@given(
    samples=st.sampled_from([1, 2, 63, 64, 65, 200]),
    span=st.sampled_from([1, 2, 3, 40, 900, 10**12]),
    low=st.sampled_from([0, -1, 2**40]),
    seed=st.integers(0, 99),
)
def test_tables_agree_with_scikit_learn(samples, span, low, seed):
    rng = np.random.default_rng(seed)
    table, target = low + rng.integers(span, size=(samples, 3)), rng.integers(3, size=samples)
    matrix = info.pairwise_mutual_information(table)
    assert matrix == pytest.approx(np.array([[reference(a, b) for a in table.T] for b in table.T]), abs=1e-11)
    assert (matrix == matrix.T).all()
    assert matrix.diagonal().tolist() == info.column_entropies(table).tolist()
    gains = [reference(column, target) for column in table.T]
    assert info.mutual_information_with(table, target) == pytest.approx(gains, abs=1e-11)


def test_conditional_entropy_is_of_the_first_given_the_second():
    die = np.arange(6)
    assert info.conditional_entropy(die, die % 2) == pytest.approx(math.log2(3))
    assert info.conditional_entropy(die % 2, die) == 0


def test_rows_of_a_table_are_symbols_so_xor_shows_only_jointly():
    inputs = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
    output = inputs[:, 0] ^ inputs[:, 1]
    assert info.mutual_information_with(inputs, output).tolist() == [0, 0]
    assert info.mutual_information(inputs, output) == 1
    assert info.entropy(inputs) == info.joint_entropy(*inputs.T, output) == 2


@pytest.mark.parametrize(
    "samples",
    [
        "abab",
        [1, "1"],
        [True, False],
        [0.5, math.nan, 0.5, float("nan")],
        [None, float("nan"), None, float("nan")],
        np.array([-128, 127], np.int8),
        np.array([2**64 - 1, 2**64 - 2], np.uint64),
        pd.Series(["a", None], dtype="category"),
        pd.Series([1, None], dtype="Int64"),
        pd.DataFrame({"a": ["x", "x"], "b": [1.5, 2.5]}),
    ],
)
def test_any_two_symbols_make_one_bit(samples):
    assert info.entropy(samples) == 1


def test_many_distinct_values_need_no_table_of_pairs():
    values = np.arange(2**17)
    assert info.mutual_information(values, values[::-1] // 2) == 16


def test_kl_divergence():
    p, q = [0.5, 0.5, 0], [0.8, 0.1, 0.1]
    assert info.kl_divergence(p, q) == pytest.approx(stats.entropy(p, q, base=2))
    assert (info.kl_divergence(q, p), info.kl_divergence(p, p)) == (math.inf, 0)


def test_mutual_information_is_the_divergence_from_independence():
    x, y = np.random.default_rng(0).integers(3, size=(2, 50))
    joint = np.histogram2d(x, y, bins=3)[0] / 50
    apart = np.outer(joint.sum(axis=1), joint.sum(axis=0))
    assert info.mutual_information(x, y) == pytest.approx(info.kl_divergence(joint, apart))


@pytest.mark.parametrize(
    ("measure", "arguments", "cause"),
    [
        (info.entropy, [[]], "must hold 1 to"),
        (info.entropy, [3], "list of samples"),
        (info.entropy, [[[1, 2], [3]]], "differ in length"),
        (info.entropy, [[{}, {}]], "hashable"),
        (info.mutual_information, [[1, 2], [1]], "x has 2, y has 1"),
        (info.mutual_information_with, [[[1], [2]], [1]], "target has 1"),
        (info.pairwise_mutual_information, [[1, 2]], "must be a table"),
        (info.pairwise_mutual_information, [np.zeros((1, 20_001))], "20,000 columns"),
        (info.kl_divergence, [[3, 1], [0.5, 0.5]], "add up to 1"),
        (info.kl_divergence, [[1.5, -0.5], [0.5, 0.5]], "not a probability"),
        (info.kl_divergence, [[1], [math.nan]], "not a probability"),
        (info.kl_divergence, [[1], [0.5, 0.5]], "one shape"),
        (info.kl_divergence, [pd.Series({"a": 1, "b": 0}), pd.Series({"b": 1, "a": 0})], "labels differ"),
        (info.kl_divergence, ["a", [1]], "array of probabilities"),
    ],
)
def test_bad_input_names_the_cause(measure, arguments, cause):
    with pytest.raises(ro.RoframeError, match=cause):
        measure(*arguments)
