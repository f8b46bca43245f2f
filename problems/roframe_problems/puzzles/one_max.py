"""One-max: count the ones."""

from typing import NamedTuple

import numpy as np

import roframe as ro
from roframe_problems.sizes import Size


@ro.kernel
class OneMax(NamedTuple):
    def evaluate(self, x: ro.Array) -> int:
        ones = np.int32(0)
        for i in range(len(x)):
            ones = np.int32(ones + x[i])  # narrow sums take more positions in each vector step
        return int(ones)

    def moves(self) -> tuple[int, ...]:
        return (ro.SET,)

    def delta(self, x: ro.Array, move: ro.Move) -> int:
        return int(move.j - x[move.i])


def one_max(n: Size = 100) -> ro.Problem:
    """Maximize the number of ones among n bits."""
    return ro.Problem(OneMax(), ro.Bits(n), optimum=n, suggest={"optimizer": "rhc", "crossover": "uniform"})
