"""Tabu search."""

import roframe as ro
from roframe_plugins.optimizers.tabu.search import Tabu

FACTORIES: ro.Factories = {"tabu": Tabu}
