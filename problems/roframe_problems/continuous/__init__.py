"""Functions of real numbers."""

import roframe as ro

PROBLEMS: ro.Factories = {}
