"""Optimizers, by name."""

import roframe as ro
from roframe_plugins.optimizers import distribution, stepwise, tabu
from roframe_plugins.optimizers.annealing import Annealing
from roframe_plugins.optimizers.auto import auto
from roframe_plugins.optimizers.cma import CovarianceAdaptation
from roframe_plugins.optimizers.differential import DifferentialEvolution
from roframe_plugins.optimizers.generate_and_test import Exhaustive, RandomSearch
from roframe_plugins.optimizers.genetic import Genetic
from roframe_plugins.optimizers.hill_climbing import RandomizedHillClimbing, SteepestAscent

FACTORIES: ro.Factories = {
    "auto": auto,
    "cma": CovarianceAdaptation,
    "de": DifferentialEvolution,
    "exhaustive": Exhaustive,
    "ga": Genetic,
    "hill-climb": SteepestAscent,
    "random": RandomSearch,
    "rhc": RandomizedHillClimbing,
    "sa": Annealing,
    **distribution.FACTORIES,
    **stepwise.FACTORIES,
    **tabu.FACTORIES,
}
