"""Generated puzzles."""

import roframe as ro
from roframe_problems.puzzles.flip_flop import flip_flop
from roframe_problems.puzzles.one_max import one_max
from roframe_problems.puzzles.peaks import four_peaks

PROBLEMS: ro.Factories = {"flip-flop": flip_flop, "four-peaks": four_peaks, "one-max": one_max}
