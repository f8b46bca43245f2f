"""Give one position another label."""

from typing import Any, NamedTuple

import roframe as ro


@ro.jit(inline=True)
def label_move(x: ro.Array, i: int, nth: int) -> ro.Move:
    """Give position i the nth of the labels that it does not hold."""
    return ro.Move(ro.SET, i, nth + (nth >= x[i]), 0, 0.0)


@ro.kernel
class Relabel(NamedTuple):
    k: int

    def kinds(self) -> tuple[int, ...]:
        return (ro.SET,)

    def propose(self, landscape: Any, x: ro.Array, random: ro.Random) -> ro.Move:
        return self.move_at(landscape, x, random.below(len(x)), random.below(self.k - 1), random)

    def grid(self, landscape: Any, x: ro.Array) -> tuple[int, int]:
        return len(x), self.k - 1

    def move_at(self, landscape: Any, x: ro.Array, row: int, column: int, random: ro.Random) -> ro.Move:
        return label_move(x, row, column) if self.k > 1 else ro.Move(ro.NONE, 0, 0, 0, 0.0)


def relabel(problem: ro.Problem) -> Relabel:
    """Give a position chosen at random one of the other labels."""
    problem.require("relabel", ro.Labels, ro.Bits)
    return Relabel(int(problem.space.high[0]) + 1)
