"""Whatever a study file, a grid or a saved study holds, the outcome is a plan or a RoframeError."""

import contextlib
import json
import random
import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import roframe as ro
from roframe.study import planning
from roframe.study.grids import MAX_POINTS, expand, grid
from roframe.study.study_file import read_study

SETTINGS = [
    'title = "Peaks"',
    "seeds = [3, 1]",
    "evaluations = { four-peaks = 50, trap = 60 }",
    "target = 7.5",
    'problems = ["four-peaks(n=[8, 9])", { name = "trap", n = { each = [5, 10] } }]',
    'optimizers = { a = "rhc", b = { name = "sa", schedule = { name = "geometric", rate = [0.9, 0.99] } } }',
]
GRID = "chain(ga(selection=[roulette, tournament(size=each(2, 3))]), sa(hot=[1, 2.5]))"

words = st.sampled_from(["name", "each", "n", "population", "selection", "ga", "one-max", "chain", "", "("])
scalars = st.sampled_from(["0", "-1", "3", "1e400", "nan", "true", "9" * 30, "2024-01-01"]) | words.map(
    json.dumps
)
values = st.recursive(
    scalars,
    lambda inner: (
        st.lists(inner, max_size=3).map(lambda each: f"[{', '.join(each)}]")
        | st.dictionaries(words, inner, max_size=3).map(
            lambda table: "{" + ", ".join(f'"{key}" = {value}' for key, value in table.items()) + "}"
        )
    ),
    max_leaves=6,
)


@pytest.fixture(scope="module")
def plan_of(tmp_path_factory):
    path = tmp_path_factory.mktemp("files") / "study.toml"

    def plan_of(lines):
        path.write_text("\n".join(lines))
        return planning.prepare(**read_study(path)[0]).plan

    return plan_of


@given(st.permutations(SETTINGS))
@settings(max_examples=10)
def test_the_order_of_a_files_settings_makes_no_difference(plan_of, lines):
    ours, usual = plan_of(lines), plan_of(SETTINGS)
    assert ours.count == 4 * 2 * (2 + 2)
    assert [task.key for task in ours.tuning_tasks()] == [task.key for task in usual.tuning_tasks()]


def test_a_file_cut_anywhere_is_refused(plan_of):
    text = "\n".join(SETTINGS)
    for length in range(len(text)):
        with pytest.raises(ro.RoframeError):
            plan_of([text[:length]])


@given(st.sampled_from(range(len(SETTINGS))), values)
@settings(max_examples=200)
def test_any_value_of_a_setting_gives_a_plan_or_a_refusal(plan_of, place, value):
    lines = [*SETTINGS[:place], f"{SETTINGS[place].split()[0]} = {value}", *SETTINGS[place + 1 :]]
    with contextlib.suppress(ro.RoframeError):
        assert plan_of(lines).count > 0


@given(
    st.sampled_from([("ga", "population"), ("ga", "selection"), ("sa", "schedule"), ("rhc", "each")]), values
)
@settings(max_examples=200)
def test_any_value_of_an_option_gives_a_plan_or_a_refusal(plan_of, place, value):
    optimizer = 'optimizers = {{ name = "{}", {} = {} }}'.format(*place, value)
    with contextlib.suppress(ro.RoframeError):
        assert plan_of(['problems = "one-max"', optimizer]).count >= 10


@pytest.mark.parametrize("depth", [25, 300, 5000])
@pytest.mark.parametrize(
    ("opening", "closing"),
    [("[", "]"), ("{ each = [", "] }"), ('{ name = "ga", selection = ', " }"), ("{ a = ", " }")],
)
def test_deep_nesting_is_refused(plan_of, opening, closing, depth):
    nested = f'{{ name = "ga", selection = {opening * depth}1{closing * depth} }}'
    with pytest.raises(ro.RoframeError):
        plan_of(['problems = "one-max"', f"optimizers = [{nested}]"])


@pytest.mark.parametrize("part", [".a", " . 'a'", r'."\""'])
def test_a_long_dotted_key_is_refused_unread(plan_of, part):
    with pytest.raises(ro.RoframeError, match="keys nest too deep"):
        plan_of([*SETTINGS[1:], f"title{part * 3000} = 1"])


def test_a_grid_with_pieces_cut_out_or_moved_gives_points_or_a_refusal():
    rng, readable = random.Random(0), 0
    for _ in range(1000):
        a, b, c = sorted(rng.choices(range(len(GRID) + 1), k=3))
        text = rng.choice(
            [GRID[:a] + GRID[b:], GRID[:a] + GRID[b:c] + GRID[a:b] + GRID[c:], GRID[:b] + GRID[a:]]
        )
        with contextlib.suppress(ro.RoframeError):
            assert 1 <= len(expand("optimizer", text)) <= MAX_POINTS
            readable += 1
    assert readable > 10


def test_an_oversized_study_is_refused_before_the_rest_of_it_is_read():
    wide = grid("ga", population=range(2, 202))
    with pytest.raises(ro.RoframeError, match="10,000 combinations"):
        expand("optimizer", grid("chain", wide, wide, grid("unread")))
    with pytest.raises(ro.RoframeError, match="1,000,000 runs"):
        ro.compare("one-max", [wide, wide, "unread"], seeds=3000)
    with pytest.raises(ro.RoframeError, match="1,000,000 runs"):
        ro.compare([grid("one-max", n=range(1, 200)), "unread"], "ga", seeds=6000)


@pytest.mark.parametrize("name", ["study.json", "journal.jsonl"])
def test_a_saved_study_cut_anywhere_gives_its_whole_runs_or_a_refusal(tmp_path, name):
    folder = shutil.copytree(Path(__file__).with_name("format_1"), tmp_path / "study")
    content, whole = (folder / name).read_bytes(), ro.Study.load(folder).runs
    for length in random.Random(0).sample(range(len(content) - 1), 25):
        (folder / name).write_bytes(content[:length])
        if name == "study.json":
            with pytest.raises(ro.RoframeError, match="is not a study"):
                ro.Study.load(folder)
        else:
            assert len(ro.Study.load(folder).runs) == content[: length + 1].count(b"\n") < len(whole)
