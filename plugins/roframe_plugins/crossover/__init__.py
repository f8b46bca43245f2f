"""Crossovers, by name."""

import roframe as ro
from roframe_plugins.crossover.auto import auto
from roframe_plugins.crossover.order import order
from roframe_plugins.crossover.points import one_point, two_point
from roframe_plugins.crossover.uniform import uniform

FACTORIES: ro.Factories = {
    "auto": auto,
    "one-point": one_point,
    "order": order,
    "two-point": two_point,
    "uniform": uniform,
}
