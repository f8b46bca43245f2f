"""The Metropolis rule: take a loss with probability exp(-loss / temperature)."""

import math
from typing import NamedTuple

import numpy as np

import roframe as ro

STAGES = 4096
SAMPLES = 1024

# A loss is taken if it is at most -T log(u). The top byte of u brackets that logarithm, which settles
# nearly every move exactly without computing it.
_LOG_BRACKETS = ro.frozen(np.r_[65 * math.log(2), -np.log(np.arange(1, 257) / 256)])


@ro.kernel
class Metropolis(NamedTuple):
    """The temperature of a step is `temperatures[(step - first_step - 1) >> shift]`."""

    temperatures: ro.Array
    first_step: int
    shift: int
    per_violation: float  # what a unit of violation weighs, as a loss
    sampling: int  # SAMPLES - 1 while the latest losses are recorded, else 0
    losses: ro.Array

    def accepts(self, current: float, proposed: float, step: int, random: ro.Random) -> bool:
        loss = current - proposed
        self.losses[np.uint64(step & self.sampling)] = loss
        if not proposed > ro.INFEASIBLE:
            if proposed >= current:
                return True
            loss = (ro.violation_of(proposed) - ro.violation_of(current)) * self.per_violation
        temperature = self.temperatures[np.uint64((step - self.first_step - 1) >> self.shift & STAGES - 1)]
        word = random.word()
        byte = word >> np.uint64(56)
        if loss > temperature * _LOG_BRACKETS[byte]:
            return False
        if loss <= temperature * _LOG_BRACKETS[byte + np.uint64(1)]:
            return True
        return proposed == current or loss <= -temperature * math.log((float(word) + 0.5) * 2.0**-64)


def greedy_metropolis() -> Metropolis:
    """The rule at temperature 0, recording the losses that it refuses."""
    return Metropolis(np.zeros(STAGES), 0, 0, math.inf, SAMPLES - 1, np.zeros(SAMPLES))
