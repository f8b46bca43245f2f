"""The traveling salesman problem."""

import roframe as ro

PROBLEMS: ro.Factories = {}
