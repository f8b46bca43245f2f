"""Four-peaks (Baluja and Caruana, 1995) and six-peaks (De Bonet, Isbell and Viola, 1997)."""

from typing import NamedTuple

import numpy as np

import roframe as ro
from roframe_problems.puzzles.runs import Threshold, peaks_optimum, run_length, threshold, worth
from roframe_problems.sizes import Size


@ro.kernel
class Peaks(NamedTuple):
    """Scores a head of one bit and a tail of the other. With `mirrored`, either bit may lead."""

    t: int
    mirrored: bool
    runs: ro.Array  # by leading bit: the lengths of the head and the tail

    def ends(self, x: ro.Array, lead: int) -> tuple[int, int]:
        return run_length(x, lead, 0, 1), run_length(x, 1 - lead, len(x) - 1, -1)

    def ends_after(self, x: ro.Array, lead: int, move: ro.Move) -> tuple[int, int]:
        head, tail, i, from_end = self.runs[lead, 0], self.runs[lead, 1], move.i, len(x) - 1 - move.i
        if move.j == lead:
            return head + 1 + run_length(x, lead, i + 1, 1) if i == head else head, min(tail, from_end)
        return min(head, i), tail + 1 + run_length(x, 1 - lead, i - 1, -1) if from_end == tail else tail

    def evaluate(self, x: ro.Array) -> int:
        value = 0
        for lead in range(0 if self.mirrored else 1, 2):
            head, tail = self.ends(x, lead)
            value = max(value, worth(head, tail, self.t, len(x)))
        return value

    def reset(self, x: ro.Array) -> int:
        for lead in range(2):
            self.runs[lead, 0], self.runs[lead, 1] = self.ends(x, lead)
        return self.evaluate(x)

    def moves(self) -> tuple[int, ...]:
        return (ro.SET,)

    def delta(self, x: ro.Array, move: ro.Move) -> int:
        before = after = 0
        for lead in range(0 if self.mirrored else 1, 2):
            head, tail = self.ends_after(x, lead, move)
            after = max(after, worth(head, tail, self.t, len(x)))
            before = max(before, worth(self.runs[lead, 0], self.runs[lead, 1], self.t, len(x)))
        return after - before

    def apply(self, x: ro.Array, move: ro.Move) -> None:
        for lead in range(0 if self.mirrored else 1, 2):
            self.runs[lead, 0], self.runs[lead, 1] = self.ends_after(x, lead, move)
        x[move.i] = move.j


def _peaks(n: int, t: int, *, mirrored: bool) -> ro.Problem:
    return ro.Problem(Peaks(t, mirrored, np.zeros((2, 2), np.int64)), ro.Bits(n), optimum=peaks_optimum(n, t))


def four_peaks(n: Size = 60, t: Threshold = None, t_pct: ro.Share | None = None) -> ro.Problem:
    """Maximize the longer of the leading ones and the trailing zeros, plus n if both exceed t.

    Args:
        n: The number of bits.
        t: The threshold. By default a tenth of n, rounded up.
        t_pct: The threshold as a share of n.
    """
    return _peaks(n, threshold(n, t, t_pct), mirrored=False)


def six_peaks(n: Size = 60, t: Threshold = None, t_pct: ro.Share | None = None) -> ro.Problem:
    """Four-peaks in which leading zeros and trailing ones count too, so it has four global optima."""
    return _peaks(n, threshold(n, t, t_pct), mirrored=True)
