"""What `auto` does on a feature subset, and how much it spends when it is given no limit."""

import roframe as ro
from roframe_problems.features.scorers import Incremental

_USUAL_PATH = 30  # features that forward selection is expected to add when their number is free
_FURTHER_SECONDS = 5.0
_BATCH_SECONDS = 0.1
_FIRST_CALL = 1e16, 1  # forward selection may use the whole budget, and the rest gets what it leaves


class Plan:
    """Forward selection, then a search from its result. Costs come from sizes, never from the clock.

    Args:
        columns_each: The mean number of columns in a feature.
    """

    def __init__(self, space: ro.Subset, free: bool, scorer: Incremental | None, columns_each: float) -> None:
        self.space = space
        steps = min(space.max_size, _USUAL_PATH) if free else space.max_size
        self.further, self.batch_size = self._path(steps), None
        if scorer is not None:
            seconds = scorer.model.seconds(steps * columns_each)
            effort = 1 if scorer.data.doubtful.any() else scorer.model.effort  # those run the real estimator
            self.further = min(effort * self.further, int(_FURTHER_SECONDS / seconds) + 1)
            self.batch_size = int(_BATCH_SECONDS / seconds) + 1
        self.budget = self._path(steps) + self.further

    def _path(self, steps: int) -> int:
        """The most evaluations that so many steps of forward selection take."""
        return steps * self.space.size - steps * (steps - 1) // 2 + self.space.min_size + 1

    def for_run(self, run: ro.Run) -> ro.Spec:
        budget = run.budget.evaluations if run.budget.evaluations < ro.UNLIMITED else self.budget
        return self._chain(budget - self._path(self.space.max_size), "exchange")

    def to_its_end(self) -> ro.Spec:
        """A search that ends by itself, however far forward selection goes."""
        return self._chain(self.further, ro.optimizer("exchange", evaluations=self.further))

    def _chain(self, left: int, search: ro.Spec | str) -> ro.Spec:
        return ro.chain("forward", "exhaustive" if self.space.count() <= left else search, shares=_FIRST_CALL)
