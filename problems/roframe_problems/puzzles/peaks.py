"""Four-peaks (Baluja and Caruana, 1995)."""

import math
from fractions import Fraction
from typing import Annotated, NamedTuple

import numpy as np

import roframe as ro
from roframe_problems.sizes import Size

Threshold = Annotated[int, ro.Range(0)] | None


def threshold(n: int, t: int | None, t_pct: float | None) -> int:
    """`t`, or the share `t_pct` of n rounded up. The share is read as written: 0.07 of 100 is 7."""
    if t is not None and t_pct is not None:
        raise ro.RoframeError("Give t or t_pct, not both.")
    return min(t, n) if t is not None else math.ceil(Fraction(str(0.1 if t_pct is None else t_pct)) * n)


def peaks_optimum(n: int, t: int) -> int:
    return 2 * n - t - 1 if n >= 2 * t + 2 else n


@ro.jit(inline=True)
def run_end(x: ro.Array, bit: int, start: int, step: int) -> int:
    """How many positions in a row hold `bit`, from `start` in the direction of `step`."""
    i = start
    while 0 <= i < len(x) and x[i] == bit:
        i += step
    return (i - start) * step


@ro.kernel
class FourPeaks(NamedTuple):
    t: int
    runs: ro.Array  # leading ones and trailing zeros

    def worth(self, head: int, tail: int, n: int) -> int:
        return max(head, tail) + (n if head > self.t and tail > self.t else 0)

    def evaluate(self, x: ro.Array) -> int:
        return self.worth(run_end(x, 1, 0, 1), run_end(x, 0, len(x) - 1, -1), len(x))

    def reset(self, x: ro.Array) -> int:
        self.runs[0], self.runs[1] = run_end(x, 1, 0, 1), run_end(x, 0, len(x) - 1, -1)
        return self.worth(self.runs[0], self.runs[1], len(x))

    def moves(self) -> tuple[int, ...]:
        return (ro.SET,)

    def runs_after(self, x: ro.Array, move: ro.Move) -> tuple[int, int]:
        head, tail, i, from_end = self.runs[0], self.runs[1], move.i, len(x) - 1 - move.i
        if move.j == 1:
            return head + 1 + run_end(x, 1, i + 1, 1) if i == head else head, min(tail, from_end)
        return min(head, i), tail + 1 + run_end(x, 0, i - 1, -1) if from_end == tail else tail

    def delta(self, x: ro.Array, move: ro.Move) -> int:
        head, tail = self.runs_after(x, move)
        return self.worth(head, tail, len(x)) - self.worth(self.runs[0], self.runs[1], len(x))

    def apply(self, x: ro.Array, move: ro.Move) -> None:
        self.runs[0], self.runs[1] = self.runs_after(x, move)
        x[move.i] = move.j


def four_peaks(n: Size = 60, t: Threshold = None, t_pct: ro.Share | None = None) -> ro.Problem:
    """Maximize the longer of the leading ones and the trailing zeros, plus n if both exceed t.

    Args:
        n: The number of bits.
        t: The threshold. By default a tenth of n, rounded up.
        t_pct: The threshold as a share of n.
    """
    t = threshold(n, t, t_pct)
    return ro.Problem(FourPeaks(t, np.zeros(2, np.int64)), ro.Bits(n), optimum=peaks_optimum(n, t))
