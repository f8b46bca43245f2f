"""roframe's built-in optimizers and operators. They use only what any plugin can."""

import roframe as ro
from roframe_plugins import compositions, crossover, models, neighborhoods, optimizers, selection


@ro.hookimpl
def roframe_optimizer() -> ro.Factories:
    return {**optimizers.FACTORIES, **compositions.FACTORIES}


@ro.hookimpl
def roframe_neighborhood() -> ro.Factories:
    return neighborhoods.FACTORIES


@ro.hookimpl
def roframe_selection() -> ro.Factories:
    return selection.FACTORIES


@ro.hookimpl
def roframe_crossover() -> ro.Factories:
    return crossover.FACTORIES


@ro.hookimpl
def roframe_distribution_model() -> ro.Factories:
    return models.FACTORIES
