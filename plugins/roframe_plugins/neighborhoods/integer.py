"""Moves on ordered whole numbers."""

import math
from typing import Any, NamedTuple

import roframe as ro


@ro.jit(inline=True)
def random_jump(i: int, value: int, low: int, high: int, farthest: int, random: ro.Random) -> ro.Move:
    """Each order of magnitude is equally likely as the distance. At a bound it turns back."""
    up = value == low or (value < high and random.below(2) == 1)
    room = min(high - value if up else value - low, farthest)
    distance = min(int(math.exp(random.uniform() * math.log(room + 1.0))), room)
    return ro.Move(ro.SET, i, value + distance if up else value - distance, 0, 0.0)


@ro.kernel
class Jump(NamedTuple):
    low: ro.Array
    high: ro.Array
    farthest: int
    doublings: int

    def kinds(self) -> tuple[int, ...]:
        return (ro.SET,)

    def propose(self, landscape: Any, x: ro.Array, random: ro.Random) -> ro.Move:
        i = random.below(len(x))
        return random_jump(i, x[i], self.low[i], self.high[i], self.farthest, random)

    def grid(self, landscape: Any, x: ro.Array) -> tuple[int, int]:
        return len(x), 2 * self.doublings

    def move_at(self, landscape: Any, x: ro.Array, row: int, column: int, random: ro.Random) -> ro.Move:
        value = x[row] + ((1 - 2 * (column & 1)) << (column >> 1))
        return ro.Move(ro.SET if self.low[row] <= value <= self.high[row] else ro.NONE, row, value, 0, 0.0)


def step(problem: ro.Problem) -> Jump:
    """Add or subtract one at a position."""
    problem.require("step", ro.Integers, ro.Labels)
    return Jump(problem.space.low, problem.space.high, 1, 1)


def jump(problem: ro.Problem) -> Jump:
    """Move one position up or down, most often by a little and sometimes by a lot."""
    problem.require("jump", ro.Integers)
    space = problem.space
    farthest = int((space.high - space.low).max())
    return Jump(space.low, space.high, farthest, farthest.bit_length())
