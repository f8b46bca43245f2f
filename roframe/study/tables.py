"""A study's tidy tables. Their order follows the plan, never the order in which runs arrived."""

from typing import Any

import numpy as np
import pandas as pd

from roframe.study.contests import Contest
from roframe.study.curves import AXES, bands_at, round_points
from roframe.study.records import COLUMNS

_FIELDS = ("value", "feasible", "violation", "evaluations", "iterations", "seconds", "stop_reason", "error")
_RUN_COLUMNS = ["problem", "optimizer", "seed", *_FIELDS, "stage", "method", "family", "size"]


def run_table(contests: list[Contest]) -> pd.DataFrame:
    rows, options, counts = [], [], []
    for contest in contests:
        instance = contest.instance
        for setting, runs in contest.entries:
            about = contest.stage, setting.method, instance.family, instance.size
            rows += [
                (instance.label, setting.label, seed, *run[: len(_FIELDS)], *about)
                for seed, run in runs.items()
            ]
            own = {f"problem.{name}": value for name, value in instance.options.items()}
            options.append(own | {f"optimizer.{name}": value for name, value in setting.axes.items()})
            counts.append(len(runs))
    varied = _repeated(pd.DataFrame(options), counts)
    varied = varied[sorted(varied.columns, key=lambda name: name.startswith("optimizer."))]
    return pd.concat([pd.DataFrame(rows, columns=_RUN_COLUMNS), varied], axis=1)


def curve_table(contests: list[Contest]) -> pd.DataFrame:
    labels, blocks = [], []
    for contest in contests:
        for against in AXES:
            points = round_points(contest.records, against)
            for setting, runs in contest.entries:
                bands = bands_at(points, list(runs.values()), against, contest.instance.sign)
                labels.append((contest.instance.label, setting.method, setting.label, against))
                blocks.append(np.column_stack([points, bands.T]))
    return _stacked(
        labels, ["problem", "method", "optimizer", "against"], blocks, ["at", "q1", "median", "q3"]
    )


def history_table(contests: list[Contest]) -> pd.DataFrame:
    labels, blocks = [], []
    for contest in contests:
        for setting, runs in contest.entries:
            labels += [(contest.instance.label, setting.label, seed, contest.stage) for seed in runs]
            blocks += [record.gains for record in runs.values()]
    table = _stacked(labels, ["problem", "optimizer", "seed", "stage"], blocks, list(COLUMNS))
    return table.astype({"evaluations": int, "iterations": int})


def _stacked(labels: list[Any], names: list[str], blocks: list[Any], columns: list[str]) -> pd.DataFrame:
    """Blocks of numbers one below another, each beside its labels."""
    numbers = pd.DataFrame(np.concatenate([np.empty((0, len(columns))), *blocks]), columns=columns)
    return pd.concat(
        [_repeated(pd.DataFrame(labels, columns=names), list(map(len, blocks))), numbers], axis=1
    )


def _repeated(frame: pd.DataFrame, counts: list[int]) -> pd.DataFrame:
    return frame.iloc[np.repeat(np.arange(len(counts)), counts)].reset_index(drop=True)
