"""roframe's canned problems, with their own moves. They use only what any plugin can."""

import roframe as ro
from roframe_problems import assignment, clustering, continuous, features, graphs, learners, puzzles, tours

_FAMILIES = assignment, clustering, continuous, features, graphs, learners, puzzles, tours


def _gathered(table: str) -> ro.Factories:
    return {name: factory for family in _FAMILIES for name, factory in getattr(family, table, {}).items()}


@ro.hookimpl
def roframe_problem() -> ro.Factories:
    return _gathered("PROBLEMS")


@ro.hookimpl
def roframe_neighborhood() -> ro.Factories:
    return _gathered("NEIGHBORHOODS")


@ro.hookimpl
def roframe_crossover() -> ro.Factories:
    return _gathered("CROSSOVERS")


@ro.hookimpl
def roframe_optimizer() -> ro.Factories:
    return _gathered("OPTIMIZERS")
