"""What every stand-in does: have its model predict the test rows of each subset, and score them."""

from typing import Protocol

import numpy as np

import roframe as ro
from roframe_problems.features.scorers.batches import Batch, batch_of
from roframe_problems.features.scorers.data import FoldData
from roframe_problems.features.scorers.metrics import Metric, Outcome

_NUMBERS_A_BATCH = 500_000


class Model(Protocol):
    votes: bool  # whether it gives each class's probability, and not its logarithm plus a constant
    exact: bool  # if not, the estimator may break a tie, or stop a fit, differently
    effort: int  # the default budget beyond forward selection, as a multiple of that

    def seconds(self, columns: float) -> float:
        """A rough cost of one subset of this size, from which batches and budgets are sized."""

    def predict(self, batch: Batch, out: ro.Array, unsure: ro.Array) -> None:
        """Fill `out[subset, class, test row]`, or else set `unsure[subset]`."""


class Incremental:
    def __init__(self, model: Model, data: FoldData, metric: Metric) -> None:
        self.model, self.data, self.metric = model, data, metric
        numbers = max(data.outputs * len(data.truth), data.outputs**2 * len(data.sizes))
        self.batch_size = max(1, _NUMBERS_A_BATCH // numbers)
        self._varying = ~data.constant.T

    def scores(self, masks: ro.Array) -> ro.Array:
        """The mean score of each mask of columns, or NaN where only the real estimator can tell."""
        if len(masks) > self.batch_size:
            firsts = range(0, len(masks), self.batch_size)
            return np.concatenate([self.scores(masks[first : first + self.batch_size]) for first in firsts])
        data, batch = self.data, batch_of(masks)
        unsure: ro.Array = np.asarray(masks[:, data.doubtful].any(axis=1))
        if data.constant.any():
            unsure |= ~(masks @ self._varying).all(axis=1)
        out = np.zeros((len(masks), data.outputs, len(data.truth)))
        self.model.predict(batch, out, unsure)
        with np.errstate(all="ignore"):
            scores: ro.Array = self.metric(Outcome(out, self.model.votes, data, unsure)).mean(axis=1)
        scores[unsure | ~np.isfinite(scores)] = np.nan
        return scores
