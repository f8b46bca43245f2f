"""Gaussian steps on real numbers."""

from typing import Any, NamedTuple

import numpy as np

import roframe as ro

_GROW, _SHRINK = 1.3, 1.3**-0.6  # balanced when three moves in eight are taken
_SMALLEST, _LARGEST = 1e-15, 0.5
_SCALES = ro.frozen(np.geomspace(_LARGEST, 1e-4, 16))
_DRAWS = 5 * len(_SCALES)  # so one step in five has a scale drawn from the table


@ro.kernel
class Gaussian(NamedTuple):
    """A move's `k` names its scale in the table, or is beyond the table for the position's own."""

    low: ro.Array
    high: ro.Array
    steps: ro.Array  # for each position, as a share of its range
    adapts: bool

    def kinds(self) -> tuple[int, ...]:
        return (ro.SET_REAL,)

    def propose(self, landscape: Any, x: ro.Array, random: ro.Random) -> ro.Move:
        return self.step_at(x, random.below(len(x)), random)

    def step_at(self, x: ro.Array, position: int, random: ro.Random) -> ro.Move:
        i = np.uint64(position)
        draw = random.below(_DRAWS) if self.adapts else _DRAWS
        own, drawn = self.steps[i], _SCALES[draw & 15]
        low, high = self.low[i], self.high[i]
        moved = x[i] + (drawn if draw < len(_SCALES) else own) * (high - low) * random.normal()
        return ro.Move(ro.SET_REAL, position, 0, draw, min(max(moved, low), high))

    def settle(self, move: ro.Move, accepted: bool) -> None:
        i = np.uint64(move.i)
        if move.k >= len(_SCALES):
            if self.adapts:
                self.steps[i] = min(
                    max(self.steps[i] * (_GROW if accepted else _SHRINK), _SMALLEST), _LARGEST
                )
        elif accepted:  # a step that had shrunk at the last optimum recovers at once
            self.steps[i] = max(self.steps[i], _SCALES[move.k] / 10)


def gaussian_over(space: ro.Space, step: float | None = None) -> Gaussian:
    return Gaussian(space.low, space.high, np.full(space.size, step or 0.1), step is None)


def gaussian(problem: ro.Problem, step: ro.Positive | None = None) -> Gaussian:
    """Add Gaussian noise to one position.

    Args:
        step: Its deviation, as a share of the position's range. By default each position's adapts to
            how often its moves are taken, and one move in five tries some other scale.
    """
    problem.require("gaussian", ro.Reals)
    return gaussian_over(problem.space, step)
