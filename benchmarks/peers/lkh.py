"""LKH, through elkai: one run with its default settings."""

import time

import elkai
import numpy as np


def solve(file, planar):
    """`file` holds coordinates for TSPLIB's EUC_2D rule if `planar`, or else a matrix."""
    table = np.load(file).tolist()
    problem = elkai.Coordinates2D(dict(enumerate(table))) if planar else elkai.DistanceMatrix(table)
    began = time.process_time()
    tour = problem.solve_tsp(runs=1)
    return {"seconds": time.process_time() - began, "tour": tour[:-1]}
