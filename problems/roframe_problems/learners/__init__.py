"""Network weights and decision trees."""

import roframe as ro
from roframe_problems.learners import network, steps, tree_order

PROBLEMS: ro.Factories = {"network": network.network, "tree-order": tree_order.tree_order}
NEIGHBORHOODS: ro.Factories = {"weight-step": steps.weight_step}
