"""Derives a range of temperatures from the losses that a walk meets near a local optimum."""

from typing import NamedTuple

import numpy as np

import roframe as ro

_QUENCH = 0.97  # from this share of a cycle on, only gains and ties are taken


class Cooling(NamedTuple):
    hot: float = 0.0
    cold: float = 0.0
    per_violation: float = float("inf")

    def at(self, progress: ro.Array) -> ro.Array:
        """Geometric cooling over a cycle, whose progress runs from 0 to 1."""
        ratio = self.cold / self.hot if self.hot else 0.0
        return np.where(progress < _QUENCH, self.hot * ratio ** (np.minimum(progress, 1) / _QUENCH), 0.0)


def _temperature_taking(share: float, losses: ro.Array) -> float:
    """The temperature at which this share of the losses would be taken."""
    sample = losses[:: len(losses) // 128 + 1]
    candidates = np.geomspace(sample[0] / 8, sample[-1], 48)
    with np.errstate(under="ignore", over="ignore"):
        taken = np.exp(-sample / candidates[:, None]).mean(axis=1)
    return float(np.exp(np.interp(share, taken, np.log(candidates))))


def fit_cooling(samples: ro.Array, score: float, *, moves_per_position: float, continuous: bool) -> Cooling:
    """`samples` are differences of scores, taken while the walk stood near `score`."""
    samples = np.sort(samples[np.isfinite(samples) & (samples > 0)])
    breaking = samples > -ro.INFEASIBLE
    rounding = 1e-12 * (abs(score) if score > ro.INFEASIBLE else 0)
    losses = samples[~breaking & (samples > max(rounding, 1e-300))]
    violations = np.array([ro.violation_of(-sample) for sample in samples[breaking].tolist()])
    if not len(losses):
        losses = violations
    if not len(losses):
        return Cooling()
    # A short run has no time to recover from a hot start.
    share = min(max(moves_per_position / 2000, 0.01), 0.25)
    hot = _temperature_taking(share, losses)
    cold = min(float(losses[len(losses) // 500]) / 6, hot / 3) * (1e-6 if continuous else 1)
    # The smallest breach of a constraint is then about as welcome as a loss of twice the hot temperature.
    per_violation = 2 * hot / float(violations[len(violations) // 10]) if len(violations) else float("inf")
    return Cooling(hot, cold, per_violation)
