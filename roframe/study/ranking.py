"""Which of two runs did better, and which setting wins a grid."""

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from roframe.arrays import Array
from roframe.study.plan import Instance, Key, Plan, Setting, Task
from roframe.study.records import Record

_ROUNDING = 1e-12  # sums of deltas differ from a full evaluation in the last digits


class Goal(NamedTuple):
    """The value that counts as success, and where it comes from."""

    value: float
    source: str


def goal_of(instance: Instance, records: Iterable[Record]) -> Goal:
    target, optimum, sign = instance.limits.get("target"), instance.optimum, instance.sign
    if target is not None and (optimum is None or sign * target <= sign * optimum):
        return Goal(target, "target")
    if optimum is not None:
        return Goal(optimum, "optimum")
    return Goal(
        sign * max((sign * each.value for each in records if each.feasible), default=math.nan), "best found"
    )


def score(record: Record, sign: float) -> float:
    """Greater is better. A run that failed, or found nothing feasible, is below all others."""
    return sign * record.value if record.feasible else -math.inf


def first_hit(record: Record, sign: float, goal: float) -> Array | None:
    """The row of the history at which the run reached the goal, if it did."""
    bar = sign * goal - (_ROUNDING * abs(goal) if math.isfinite(goal) else 0)
    if not (record.feasible and sign * record.value >= bar):
        return None
    return record.gains[np.argmax(sign * record.gains[:, 3] >= bar)]  # type: ignore[no-any-return]


def places(records: list[Record], instance: Instance, goal: float) -> Array:
    """Each run's place, from 1, with ties shared.

    Runs that reached the goal lead, the quickest first. The rest follow by value, then by violation.
    """
    clock = 0 if "evaluations" in instance.limits else 2
    keys = np.empty((len(records), 2))
    for row, record in zip(keys, records, strict=True):
        if (hit := first_hit(record, instance.sign, goal)) is not None:
            row[:] = 0, hit[clock]
        elif record.feasible:
            row[:] = 1, -score(record, instance.sign)
        else:
            row[:] = (3, 0) if math.isnan(record.value) else (2, record.violation)
    _, which, counts = np.unique(keys, axis=0, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - (counts - 1) / 2)[which.ravel()]


def winner(plan: Plan, instance: Instance, method: str, records: Mapping[Key, Record]) -> Setting | None:
    """The setting with the best mean place in tuning, or None while tuning is unfinished."""
    settings = plan.methods[method]
    if len(settings) == 1:
        return settings[0]
    keys = [task.key for setting in settings for task in plan.tasks(instance, setting, "tuning")]
    if not all(key in records for key in keys):
        return None
    tried = [records[key] for key in keys]
    ranked = places(tried, instance, goal_of(instance, tried).value)
    return settings[int(ranked.reshape(len(settings), -1).sum(axis=1).argmin())]


def final_tasks(plan: Plan, records: Mapping[Key, Record]) -> Iterator[Task]:
    for instance in plan.instances:
        for method in plan.methods:
            if setting := winner(plan, instance, method, records):
                yield from plan.tasks(instance, setting, "final")
