"""Wrapper feature selection as a problem (Kohavi and John, 1997)."""

from typing import Any

import roframe as ro
from roframe_problems.features.choices import Choices
from roframe_problems.features.fitness import SubsetFitness
from roframe_problems.features.folds import task_of
from roframe_problems.features.plan import Plan
from roframe_problems.features.refitting import Refitting
from roframe_problems.features.scorers import incremental_scorer


def feature_subset(
    estimator: Any,
    X: Any,
    y: Any = None,
    *,
    n_features: Any = None,
    cv: Any = 5,
    scoring: Any = None,
    groups: Any = None,
    include: Any = None,
    feature_groups: Any = None,
    feature_names: Any = None,
    n_jobs: int | None = None,
    incremental: bool = True,
) -> ro.Problem:
    """The columns on which a scikit-learn estimator cross-validates best.

    Args:
        n_features: A number, a (min, max) pair, or by default any number from 1.
        cv: A number of folds, a splitter or a list of splits. The folds are fixed once.
        scoring: As in scikit-learn. By default the estimator's own score.
        groups: A label for each row. No group is on both sides of a split.
        include: Columns that are always in. The candidate has no position for them.
        feature_groups: Lists of columns that are chosen together. Each has one position, and counts as one.
        feature_names: The names of the columns, if X has none.
        n_jobs: Processes that fit the real estimator.
        incremental: Use a compiled scorer where one reproduces the estimator.
    """
    if n_jobs == 0:
        raise ro.RoframeError("n_jobs must be a number of processes, or -1 for all cores, got 0.")
    task = task_of(estimator, X, y, cv, scoring, groups)
    names = getattr(X, "columns", None) if feature_names is None else feature_names
    choices = Choices(task.x.shape[1], names, feature_groups, include)
    space = choices.space(n_features)
    real = Refitting(task, n_jobs)
    fast = incremental_scorer(task) if incremental else None
    plan = Plan(space, n_features is None, fast, task.x.shape[1] / (choices.count + choices.forced))
    return ro.Problem(
        SubsetFitness(choices, real, fast, plan),
        space,
        batch=True,
        batch_size=plan.batch_size or (1 if real.workers == 1 else 8 * real.workers),
        cache=True,
        wider=choices.space(),
        budget=plan.budget,
        suggest={"optimizer": plan.for_run, "neighborhood": "toggle"},
    )
