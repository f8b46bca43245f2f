"""The Metropolis rule: take a loss with probability exp(-loss / temperature).

Where constraints are broken, the loss is that of value plus a penalty on the violation. The penalty
rises while the walk is infeasible and falls while it is not, so the walk stays near the border.
"""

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
    sampling: int  # SAMPLES - 1 while the latest moves are recorded, else 0
    losses: ro.Array
    breaches: ro.Array  # rises in violation
    constrained: bool
    penalty: ro.Array  # for a unit of violation; and the walk's first score, for which no value is known
    penalty_growth: float

    def weighs(self, current: float, proposed: float, gain: float, step: int, random: ro.Random) -> bool:
        self.losses[np.uint64(step & self.sampling)] = loss = current - proposed
        if self.constrained:
            loss = self.penalized(current, proposed, gain, step)
        return self.bears(loss, step, random)

    def penalized(self, current: float, proposed: float, gain: float, step: int) -> float:
        feasible = current > ro.INFEASIBLE
        if step == 1:
            self.penalty[1] = current
        self.penalty[0] *= 1 / self.penalty_growth if feasible else self.penalty_growth
        if feasible and proposed > ro.INFEASIBLE:
            return current - proposed
        loss = -gain if math.isfinite(gain) and (feasible or current != self.penalty[1]) else 0.0
        breach = ro.violation_of(proposed) - ro.violation_of(current) if proposed != current else 0.0
        self.losses[step & self.sampling], self.breaches[step & self.sampling] = loss, breach
        return loss + breach * self.penalty[0] if breach else loss

    def bears(self, loss: float, step: int, random: ro.Random) -> bool:
        temperature = self.temperatures[np.uint64((step - self.first_step - 1) >> self.shift & STAGES - 1)]
        word = random.word()
        byte = word >> np.uint64(56)
        if loss > temperature * _LOG_BRACKETS[byte]:
            return False
        # The loss between two equal infinite scores is NaN, and is taken here as a tie.
        if not loss > temperature * _LOG_BRACKETS[byte + np.uint64(1)]:
            return True
        return bool(loss <= -temperature * math.log((float(word) + 0.5) * 2.0**-64))


def greedy_metropolis(constrained: bool = False) -> Metropolis:
    """The rule at temperature 0 and an infinite penalty, recording the moves that it is offered."""
    samples = np.zeros(SAMPLES), np.zeros(SAMPLES)
    return Metropolis(np.zeros(STAGES), 0, 0, SAMPLES - 1, *samples, constrained, np.full(2, math.inf), 1.0)
