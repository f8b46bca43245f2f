"""Problems on graphs."""

import roframe as ro
from roframe_problems.graphs.k_color import conflicts, k_color
from roframe_problems.graphs.max_cut import max_cut

PROBLEMS: ro.Factories = {"k-color": k_color, "max-cut": max_cut}
NEIGHBORHOODS: ro.Factories = {"conflicts": conflicts}
