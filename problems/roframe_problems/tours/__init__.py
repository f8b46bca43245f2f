"""The traveling salesman problem."""

import roframe as ro
from roframe_problems.tours.problem import tsp

PROBLEMS: ro.Factories = {"tsp": tsp}
