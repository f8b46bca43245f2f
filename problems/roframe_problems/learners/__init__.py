"""Network weights and decision trees."""

import roframe as ro

PROBLEMS: ro.Factories = {}
