"""Knapsack, satisfiability and quadratic assignment."""

import roframe as ro

PROBLEMS: ro.Factories = {}
