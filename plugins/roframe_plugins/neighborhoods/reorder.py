"""Moves that rearrange a row and keep its values: swap, reversal and insertion."""

from typing import Annotated, Any, NamedTuple

import roframe as ro


@ro.jit(inline=True)
def two_positions(n: int, random: ro.Random) -> tuple[int, int]:
    """Two different positions in random order, or (0, 0) if there is only one."""
    a, b = random.below(n), random.below(n - 1)
    return a, b + (b >= a and n > 1)


@ro.kernel
class Pair(NamedTuple):
    """Moves of a kind that two positions define."""

    kind: int

    def kinds(self) -> tuple[int, ...]:
        return (self.kind,)

    def propose(self, landscape: Any, x: ro.Array, random: ro.Random) -> ro.Move:
        a, b = two_positions(len(x), random)
        return self.move_at(landscape, x, min(a, b), max(a, b), random)

    def grid(self, landscape: Any, x: ro.Array) -> tuple[int, int]:
        return len(x), len(x)

    def move_at(self, landscape: Any, x: ro.Array, row: int, column: int, random: ro.Random) -> ro.Move:
        return ro.Move(self.kind if row < column else ro.NONE, row, column, 0, 0.0)


@ro.jit(inline=True)
def _carry(source: int, target: int, length: int) -> ro.Move:
    """Move the block of this length that starts at `source`, so that it starts at `target`."""
    if source < target:
        return ro.Move(ro.INSERT, source, source + length, target + length, 0.0)
    return ro.Move(ro.INSERT if target < source else ro.NONE, target, source, source + length, 0.0)


@ro.kernel
class Insertion(NamedTuple):
    longest: int

    def kinds(self) -> tuple[int, ...]:
        return (ro.INSERT,)

    def propose(self, landscape: Any, x: ro.Array, random: ro.Random) -> ro.Move:
        length = 1 + random.below(self.longest)
        source, target = two_positions(len(x) - length + 1, random)
        return _carry(source, target, length)

    def grid(self, landscape: Any, x: ro.Array) -> tuple[int, int]:
        return len(x) * self.longest, len(x)

    def move_at(self, landscape: Any, x: ro.Array, row: int, column: int, random: ro.Random) -> ro.Move:
        source, length = row % len(x), 1 + row // len(x)
        return _carry(source, column if max(source, column) + length <= len(x) else source, length)


_SPACES = ro.Permutation, ro.Bits, ro.Labels, ro.Subset


def swap(problem: ro.Problem) -> Pair:
    """Exchange the values at two positions."""
    problem.require("swap", *_SPACES)
    return Pair(ro.SWAP)


def reversal(problem: ro.Problem) -> Pair:
    """Reverse the stretch between two positions. On a tour this is 2-opt."""
    problem.require("reversal", *_SPACES)
    return Pair(ro.REVERSE)


def insertion(problem: ro.Problem, longest: Annotated[int, ro.Range(1)] = 3) -> Insertion:
    """Take out a block of up to `longest` values and put it in elsewhere. On a tour this is Or-opt."""
    problem.require("insertion", *_SPACES)
    return Insertion(max(1, min(longest, problem.space.size - 1)))
