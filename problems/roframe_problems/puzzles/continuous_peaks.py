"""Continuous-peaks (Baluja and Davies, 1997)."""

from typing import NamedTuple

import numpy as np

import roframe as ro
from roframe_problems.puzzles.runs import Threshold, peaks_optimum, run_length, threshold, worth
from roframe_problems.sizes import Size


@ro.kernel
class ContinuousPeaks(NamedTuple):
    t: int
    counts: ro.Array  # by bit and length, the number of runs
    longest: ro.Array  # by bit

    def evaluate(self, x: ro.Array) -> int:
        zeros = ones = longest_zeros = longest_ones = 0
        for i in range(len(x)):
            zeros, ones = (zeros + 1) * (1 - x[i]), (ones + 1) * x[i]
            longest_zeros, longest_ones = max(longest_zeros, zeros), max(longest_ones, ones)
        return worth(longest_zeros, longest_ones, self.t, len(x))

    def reset(self, x: ro.Array) -> int:
        self.counts.fill(0)
        self.longest.fill(0)
        i = 0
        while i < len(x):
            length = run_length(x, x[i], i, 1)
            self.counts[x[i], length] += 1
            self.longest[x[i]] = max(self.longest[x[i]], length)
            i += length
        return self.evaluate(x)

    def moves(self) -> tuple[int, ...]:
        return (ro.SET,)

    def beside(self, x: ro.Array, i: int, bit: int) -> tuple[int, int]:
        return run_length(x, bit, i - 1, -1), run_length(x, bit, i + 1, 1)

    def longest_after(self, x: ro.Array, i: int) -> tuple[int, int]:
        """The longest runs of the bit that position i loses, and of the bit that it gains."""
        old = x[i]
        left, right = self.beside(x, i, old)
        shrunk = self.longest[old]
        if left + 1 + right == shrunk and self.counts[old, shrunk] == 1:
            shrunk -= 1
            while shrunk > max(left, right) and self.counts[old, shrunk] == 0:
                shrunk -= 1
        left, right = self.beside(x, i, 1 - old)
        return shrunk, max(self.longest[1 - old], left + 1 + right)

    def delta(self, x: ro.Array, move: ro.Move) -> int:
        if move.j == x[move.i]:
            return 0
        shrunk, grown = self.longest_after(x, move.i)
        return worth(shrunk, grown, self.t, len(x)) - worth(self.longest[0], self.longest[1], self.t, len(x))

    def apply(self, x: ro.Array, move: ro.Move) -> None:
        if move.j != x[move.i]:
            self.longest[1 - move.j], self.longest[move.j] = self.longest_after(x, move.i)
            for bit in range(2):
                left, right = self.beside(x, move.i, bit)
                joined = 1 if bit == move.j else -1
                self.counts[bit, left + 1 + right] += joined
                self.counts[bit, left] -= joined
                self.counts[bit, right] -= joined
            x[move.i] = move.j


def continuous_peaks(n: Size = 60, t: Threshold = None, t_pct: ro.Share | None = None) -> ro.Problem:
    """Maximize the longest run of equal bits, plus n if both bits have a run longer than t."""
    t = threshold(n, t, t_pct)
    landscape = ContinuousPeaks(t, np.zeros((2, n + 1), np.int64), np.zeros(2, np.int64))
    return ro.Problem(landscape, ro.Bits(n), optimum=peaks_optimum(n, t))
