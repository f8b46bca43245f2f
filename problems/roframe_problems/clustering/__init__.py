"""Clustering."""

import roframe as ro

PROBLEMS: ro.Factories = {}
