"""Flip several bits at once."""

from typing import Any, NamedTuple

import numpy as np

import roframe as ro


@ro.kernel
class KFlip(NamedTuple):
    k: int
    positions: ro.Array  # all of them; the first k are the move

    def kinds(self) -> tuple[int, ...]:
        return (ro.OTHER,)

    def propose(self, landscape: Any, x: ro.Array, random: ro.Random) -> ro.Move:
        for i in range(self.k):
            j = i + random.below(len(x) - i)
            self.positions[i], self.positions[j] = self.positions[j], self.positions[i]
        return ro.Move(ro.OTHER, 0, 0, 0, 0.0)

    def make(self, x: ro.Array, move: ro.Move) -> None:
        for i in range(self.k):
            x[self.positions[i]] = 1 - x[self.positions[i]]


def k_flip(problem: ro.Problem, k: ro.Count = 2) -> KFlip:
    """Flip k different bits. An even k never changes the parity, so mix it with flip."""
    problem.require("k-flip", ro.Bits)
    if k > problem.space.size:
        raise ro.RoframeError(f"k-flip: k must be at most the {problem.space.size} bits, got {k}.")
    return KFlip(k, np.arange(problem.space.size))
