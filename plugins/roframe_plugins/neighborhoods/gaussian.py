"""Gaussian steps on real numbers."""

from typing import Any, NamedTuple

import numpy as np

import roframe as ro

_GROW, _SHRINK = 1.3, 1.3**-0.6  # balanced when three moves in eight are taken
_SMALLEST = 1e-15


@ro.kernel
class Gaussian(NamedTuple):
    low: ro.Array
    high: ro.Array
    steps: ro.Array  # for each position, as a share of its range
    adapts: bool

    def kinds(self) -> tuple[int, ...]:
        return (ro.SET_REAL,)

    def propose(self, landscape: Any, x: ro.Array, random: ro.Random) -> ro.Move:
        i = random.below(len(x))
        low, high = self.low[i], self.high[i]
        moved = x[i] + self.steps[i] * (high - low) * random.normal()
        return ro.Move(ro.SET_REAL, i, 0, 0, min(max(moved, low), high))

    def settle(self, move: ro.Move, accepted: bool) -> None:
        if self.adapts:
            self.steps[move.i] = min(
                max(self.steps[move.i] * (_GROW if accepted else _SHRINK), _SMALLEST), 0.5
            )


def gaussian(problem: ro.Problem, step: ro.Positive | None = None) -> Gaussian:
    """Add Gaussian noise to one position. `step` is a share of its range; by default it adapts."""
    problem.require("gaussian", ro.Reals)
    space = problem.space
    return Gaussian(space.low, space.high, np.full(space.size, step or 0.1), step is None)
