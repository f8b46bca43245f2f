"""The fitness of a subset of features."""

import numpy as np

import roframe as ro
from roframe_problems.features.choices import Choices
from roframe_problems.features.plan import Plan
from roframe_problems.features.refitting import Refitting
from roframe_problems.features.scorers import Incremental

TIE_BREAK = 1e-12
"""The share of its score that a subset loses for each feature beyond the fewest allowed."""


class SubsetFitness:
    """The cross-validated score of each row of masks.

    Attributes:
        choices: Turns a mask of items into a mask of columns.
        real: Fits the estimator itself.
        incremental: The scorer that stands in for it, or None.
    """

    def __init__(
        self, choices: Choices, real: Refitting, incremental: Incremental | None, plan: Plan
    ) -> None:
        self.choices, self.real, self.incremental, self.plan = choices, real, incremental, plan

    def __call__(self, masks: ro.Array) -> ro.Array:
        return self.tie_broken(self.scores(masks), masks)

    def scores(self, masks: ro.Array) -> ro.Array:
        columns = self.choices.columns(masks)
        if self.incremental is None:
            return self.real.scores(columns)
        scores = self.incremental.scores(columns)
        if (unsure := np.isnan(scores)).any():
            self.real.proven |= not unsure.all()
            scores[unsure] = self.real.scores(columns[unsure])
        return scores

    def tie_broken(self, scores: ro.Array, masks: ro.Array) -> ro.Array:
        spare = np.maximum(np.count_nonzero(masks, axis=-1) - self.plan.space.min_size, 0)
        size = np.clip(np.abs(scores), 1e-100, 1e300)
        values: ro.Array = scores - TIE_BREAK * spare * size
        return values
