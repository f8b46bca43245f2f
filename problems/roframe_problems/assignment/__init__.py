"""Knapsack, satisfiability and quadratic assignment."""

import roframe as ro
from roframe_problems.assignment.knapsack import knapsack
from roframe_problems.assignment.knapsack_moves import exchange_items, repack, repacked
from roframe_problems.assignment.max_sat import false_clauses, max_sat
from roframe_problems.assignment.qap import qap
from roframe_problems.assignment.uniform_like import uniform_like

PROBLEMS: ro.Factories = {"knapsack": knapsack, "max-sat": max_sat, "qap": qap}
NEIGHBORHOODS: ro.Factories = {
    "exchange-items": exchange_items,
    "false-clauses": false_clauses,
    "repack": repack,
}
CROSSOVERS: ro.Factories = {"repacked": repacked, "uniform-like": uniform_like}
