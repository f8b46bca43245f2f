"""Moves for weights. Their bounds say nothing of their size, so steps follow the problem's own samples."""

import math
from typing import Any, NamedTuple

import numpy as np

import roframe as ro

_GROW, _SHRINK = 1.5, 0.7
_SHORTEST, _LONGEST = 1e-9, 8.0
_LEAP_EVERY = 16


@ro.kernel
class WeightStep(NamedTuple):
    """A move's `j` is 0 for a stride, and the direction of a Gaussian leap."""

    low: ro.Array
    high: ro.Array
    spread: ro.Array
    strides: ro.Array  # for each weight: signed, in units of its spread, and 0 before its first move

    def kinds(self) -> tuple[int, ...]:
        return (ro.SET_REAL,)

    def propose(self, landscape: Any, x: ro.Array, random: ro.Random) -> ro.Move:
        i = random.below(len(x))
        low, high = self.low[i], self.high[i]
        step, leap = self.strides[i] * (0.5 + random.uniform()), 0
        if step == 0 or x[i] == (high if step > 0 else low) or random.below(_LEAP_EVERY) == 0:
            step = random.normal()
            leap = 1 if step > 0 else -1
        return ro.Move(ro.SET_REAL, i, leap, 0, min(max(x[i] + step * self.spread[i], low), high))

    def settle(self, move: ro.Move, accepted: bool) -> None:
        stride = self.strides[move.i]
        if move.j == 0:
            stride *= _GROW if accepted else -_SHRINK
        elif accepted or stride == 0:
            stride = move.j if accepted else -move.j
        self.strides[move.i] = math.copysign(min(max(abs(stride), _SHORTEST), _LONGEST), stride)


def weight_step(problem: ro.Problem) -> WeightStep:
    """Move one weight: onward and further after a success, back and less far after a failure.

    One move in 16 is Gaussian instead, with the spread of the problem's samples. So is every move
    that is made as a mutation.
    """
    problem.require("weight-step", ro.Reals)
    spread = ro.frozen(problem.sample(8, ro.Rng(0)).std(axis=0, ddof=1))
    return WeightStep(problem.space.low, problem.space.high, spread, np.zeros(len(spread)))
