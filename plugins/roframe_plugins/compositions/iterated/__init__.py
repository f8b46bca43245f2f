"""Iterated local search."""

import roframe as ro
from roframe_plugins.compositions.iterated.search import Iterated

FACTORIES: ro.Factories = {"iterated": Iterated}
