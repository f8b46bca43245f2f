"""Give one position another label."""

from typing import Any, NamedTuple

import roframe as ro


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
        return ro.Move(ro.SET if self.k > 1 else ro.NONE, row, column + (column >= x[row]), 0, 0.0)


def relabel(problem: ro.Problem) -> Relabel:
    """Give a position chosen at random one of the other labels."""
    problem.require("relabel", ro.Labels, ro.Bits)
    return Relabel(int(problem.space.high[0]) + 1)
