"""Feature selection."""

import roframe as ro

PROBLEMS: ro.Factories = {}
