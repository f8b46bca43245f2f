"""Flip one bit."""

from typing import Any, NamedTuple

import numpy as np

import roframe as ro


@ro.jit(inline=True)
def flip_of(x: ro.Array, i: int) -> ro.Move:
    return ro.Move(ro.SET, i, 1 - int(x[np.uint64(i)]), 0, 0.0)


@ro.kernel
class Flip(NamedTuple):
    def kinds(self) -> tuple[int, ...]:
        return (ro.SET,)

    def propose(self, landscape: Any, x: ro.Array, random: ro.Random) -> ro.Move:
        return flip_of(x, random.below(len(x)))

    def grid(self, landscape: Any, x: ro.Array) -> tuple[int, int]:
        return 1, len(x)

    def move_at(self, landscape: Any, x: ro.Array, row: int, column: int, random: ro.Random) -> ro.Move:
        return flip_of(x, column)


@ro.kernel
class Sweep(NamedTuple):
    cursor: ro.Array

    def kinds(self) -> tuple[int, ...]:
        return (ro.SET,)

    def propose(self, landscape: Any, x: ro.Array, random: ro.Random) -> ro.Move:
        i = self.cursor[0]
        self.cursor[0] = i + 1 if i + 1 < len(x) else 0
        return flip_of(x, i)


def flip(problem: ro.Problem) -> Flip:
    """Flip a bit chosen at random."""
    problem.require("flip", ro.Bits)
    return Flip()


def sweep(problem: ro.Problem) -> Sweep:
    """Flip each bit in turn. Quicker than flip, and no bit waits long."""
    problem.require("sweep", ro.Bits)
    return Sweep(np.zeros(1, np.int64))
