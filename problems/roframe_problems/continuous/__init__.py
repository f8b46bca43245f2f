"""Functions of real numbers."""

import roframe as ro
from roframe_problems.continuous.functions import rastrigin, rosenbrock, sphere
from roframe_problems.continuous.root import root

PROBLEMS: ro.Factories = {"rastrigin": rastrigin, "root": root, "rosenbrock": rosenbrock, "sphere": sphere}
