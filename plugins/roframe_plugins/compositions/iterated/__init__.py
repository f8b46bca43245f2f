"""Iterated local search."""

import roframe as ro

FACTORIES: ro.Factories = {}
