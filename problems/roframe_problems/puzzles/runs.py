"""Runs of equal bits, and the threshold on their length that the peaks problems share."""

import math
from fractions import Fraction
from typing import Annotated

import roframe as ro

Threshold = Annotated[int, ro.Range(0)] | None


def threshold(n: int, t: int | None, t_pct: float | None) -> int:
    """`t`, or the share `t_pct` of n rounded up. The share is read as written: 0.07 of 100 is 7."""
    if t is not None and t_pct is not None:
        raise ro.RoframeError("Give t or t_pct, not both.")
    return min(t, n) if t is not None else math.ceil(Fraction(str(0.1 if t_pct is None else t_pct)) * n)


def peaks_optimum(n: int, t: int) -> int:
    return 2 * n - t - 1 if n >= 2 * t + 2 else n


@ro.jit(inline=True)
def worth(a: int, b: int, t: int, n: int) -> int:
    """The longer of two runs, plus n if both exceed t."""
    return max(a, b) + (n if a > t and b > t else 0)


@ro.jit(inline=True)
def run_length(x: ro.Array, bit: int, start: int, step: int) -> int:
    """How many positions in a row hold `bit`, from `start` in the direction of `step`."""
    i = start
    while 0 <= i < len(x) and x[i] == bit:
        i += step
    return (i - start) * step
