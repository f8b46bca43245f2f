"""Optimizers that learn a model of good candidates."""

import roframe as ro

FACTORIES: ro.Factories = {}
