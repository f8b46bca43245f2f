"""Problems on graphs."""

import roframe as ro
from roframe_problems.graphs.max_cut import max_cut

PROBLEMS: ro.Factories = {"max-cut": max_cut}
