"""What compositions share."""

import math
from collections.abc import Sequence
from typing import Any

import roframe as ro


def spawn_members(name: str, run: ro.Run, optimizers: Sequence[Any], *, single: bool) -> list[ro.Run]:
    if not optimizers:
        raise ro.RoframeError(f"{name} needs at least one optimizer, as in {name}(ga, sa).")
    return [run.spawn(optimizer, single=single) for optimizer in optimizers]


def weights_for(name: str, option: str, given: Any, count: int) -> list[float]:
    """`count` weights above zero, equal unless given."""
    if given is None:
        return [1.0] * count
    numbers = isinstance(given, list | tuple) and all(isinstance(each, int | float) for each in given)
    if not (numbers and len(given) == count and all(0 < each < math.inf for each in given)):
        raise ro.RoframeError(f"{name}: {option} must be a list of {count} numbers above 0, got {given!r}.")
    return [float(each) for each in given]


def plannable(run: ro.Run) -> ro.Budget:
    """The budget left to share out. With no limit at all, as in ask and tell, it doubles as it is spent."""
    if run.budget != ro.Budget():
        return run.remaining
    return ro.Budget(max(run.evaluations, 20 * run.space.size, 200))
