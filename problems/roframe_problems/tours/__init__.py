"""The traveling salesman problem, with moves and a crossover of its own."""

import roframe as ro
from roframe_problems.tours.double_bridge import double_bridge
from roframe_problems.tours.edge_assembly import edge_assembly
from roframe_problems.tours.lin_kernighan import lin_kernighan
from roframe_problems.tours.or_opt import or_opt
from roframe_problems.tours.problem import tsp

PROBLEMS: ro.Factories = {"tsp": tsp}
NEIGHBORHOODS: ro.Factories = {
    "double-bridge": double_bridge,
    "lin-kernighan": lin_kernighan,
    "or-opt": or_opt,
}
CROSSOVERS: ro.Factories = {"edge-assembly": edge_assembly}
