"""Linear ranking selection (Baker, 1985)."""

from typing import Annotated

import numpy as np

import roframe as ro


def rank(problem: ro.Problem, pressure: Annotated[float, ro.Range(1, 2)] = 2.0) -> ro.Selection:
    """A parent's chance falls evenly with its rank. The best is `pressure` times as likely as the median."""

    def select(scores: ro.Array, count: int, rng: ro.Rng) -> ro.Array:
        _, group, sizes = np.unique(scores, return_inverse=True, return_counts=True)
        ranks = (sizes.cumsum() - (sizes + 1) / 2)[group]  # ties share their mean
        standing = ranks / max(len(scores) - 1, 1)
        weights = 2 - pressure + 2 * (pressure - 1) * standing if len(scores) > 1 else np.ones(1)
        return rng.choice(len(scores), count, p=weights / weights.sum())

    return select
