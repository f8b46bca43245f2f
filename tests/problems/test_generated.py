"""The puzzles and the real functions, against definitions written the obvious way."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import rosen

import roframe as ro


def digits(text):
    return list(map(int, text))


@pytest.mark.parametrize(
    ("name", "x", "value"),
    [
        ("one-max(7)", "0101111", 5),
        ("flip-flop(7)", "0101111", 3),
        ("four-peaks(12, t_pct=0.15)", "111000000000", 21),
        ("four-peaks(12, t=2)", "110000000000", 10),
        ("four-peaks(12, t=2)", "111010010000", 16),
        ("four-peaks(12, t=2)", "000111111111", 0),
        ("six-peaks(12, t=2)", "111000000000", 21),
        ("six-peaks(12, t=2)", "000111111111", 21),
        ("six-peaks(12, t=2)", "000101010111", 15),
        ("continuous-peaks(12, t=2)", "000001111010", 17),
        ("continuous-peaks(12, t=2)", "011000000000", 9),
        ("continuous-peaks(12, t=2)", "101110000000", 19),
        ("trap(9, 3)", "111000110", 5),
        ("queens(4)", "1302", 0),
        ("queens(4)", "0000", 6),
        ("queens(4)", "0123", 6),
    ],
)
def test_known_values(name, x, value):
    assert ro.problem(name).evaluate(digits(x)) == value


def test_the_threshold_is_free_of_float_rounding():
    assert ro.problem("four-peaks", n=100, t_pct=0.07).optimum == 2 * 100 - 7 - 1
    assert ro.problem("four-peaks", n=70).optimum == 2 * 70 - 7 - 1


@pytest.mark.parametrize(
    ("name", "optima"),
    [
        ("four-peaks(9, 2)", 2),
        ("four-peaks(5, 2)", 2),
        ("six-peaks(9, 2)", 4),
        ("continuous-peaks(9, 2)", 4),
        ("flip-flop(7)", 2),
        ("trap(8, 4, seed=1)", 1),
        ("guess-the-bits(7)", 1),
        ("queens(1)", 1),
        ("queens(3)", 6),
        ("queens(4)", 2),
    ],
)
def test_the_stated_optimum_is_that_of_brute_force(name, optima):
    problem = ro.problem(name)
    rows = itertools.product(range(problem.space.high[0] + 1), repeat=problem.space.size)
    values = [problem.evaluate(row) for row in rows]
    assert (max if problem.maximize else min)(values) == problem.optimum
    assert values.count(problem.optimum) == optima


@given(st.lists(st.integers(0, 6), min_size=7, max_size=7))
def test_queens_counts_attacking_pairs(x):
    pairs = itertools.combinations(range(7), 2)
    assert ro.problem("queens", n=7).evaluate(x) == sum(abs(x[i] - x[j]) in (0, j - i) for i, j in pairs)


@given(st.lists(st.floats(-5, 5), min_size=4, max_size=4).map(np.array))
def test_real_functions_follow_their_formulas(x):
    assert ro.problem("sphere", n=4).evaluate(x) == pytest.approx(x @ x)
    assert ro.problem("rosenbrock", n=4).evaluate(x) == pytest.approx(rosen(x))
    assert ro.problem("rastrigin", n=4).evaluate(x) == pytest.approx(
        (x * x + 10 - 10 * np.cos(2 * np.pi * x)).sum()
    )


def test_an_nk_term_reads_k_other_bits():
    """With k = 0 the bits are independent, so flipping one always changes the value alike."""
    for k, interacts in ((0, False), (3, True)):
        problem = ro.problem("nk", n=6, k=k, seed=2)
        rests = itertools.product(range(2), repeat=5)
        effects = [problem.evaluate((1, *rest)) - problem.evaluate((0, *rest)) for rest in rests]
        assert (np.ptp(effects) > 1e-9) == interacts


@pytest.mark.parametrize(
    "name",
    [
        *("one-max(5)", "flip-flop(6)", "four-peaks(8, 1)", "six-peaks(8, 1)", "continuous-peaks(9, 2)"),
        *(
            "trap(8, 4, seed=0)",
            "nk(7, 3)",
            "nk(7, 2, adjacent=true)",
            "queens(6)",
            "rastrigin(3, 1)",
            "rosenbrock(4)",
        ),
    ],
)
def test_every_delta_equals_a_full_evaluation(name):
    problem, rng = ro.problem(name), np.random.default_rng(0)
    landscape, x = ro.fresh(problem.landscape), problem.space.sample(1, rng)[0]
    getattr(landscape, "reset", landscape.evaluate)(x)
    for other in problem.space.sample(600, rng):
        i = int(rng.integers(len(x)))
        move = (
            ro.Move(ro.SET_REAL, i, value=other[i]) if x.dtype == float else ro.Move(ro.SET, i, int(other[i]))
        )
        before, delta = problem.evaluate(x), landscape.delta(x, move)
        getattr(landscape, "apply", ro.make_move)(x, move)
        assert problem.evaluate(x) - before == pytest.approx(delta, abs=1e-7)


def test_roots_are_found():
    cube = ro.solve(ro.problem("root", function=lambda x: x**3 - 2, low=0, high=5), target=1e-9, seed=0)
    assert cube.x == pytest.approx(2 ** (1 / 3))
    circle = ro.problem("root", function=lambda p: [p @ p - 1, p[0] - p[1]], low=0, high=2, n=2)
    assert ro.solve(circle, target=1e-8, seed=0).x == pytest.approx([math.sqrt(0.5)] * 2)


def test_a_thousand_queens_are_placed():
    x = ro.solve(ro.problem("queens", n=1000), evaluations=1_000_000, seed=0).x
    assert len(set(x)) == len(set(x + np.arange(1000))) == len(set(x - np.arange(1000))) == 1000
