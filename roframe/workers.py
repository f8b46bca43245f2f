"""Prices rows in other processes, through joblib."""

import warnings
from collections.abc import Iterator

import numpy as np

from roframe.arrays import Array
from roframe.problems import Problem


def measure_in_parallel(problem: Problem, rows: Array, workers: int) -> Iterator[list[tuple[float, float]]]:
    """Values and violations, in the order of the rows, as they arrive."""
    import joblib

    pieces = np.array_split(rows, min(workers, len(rows)) if problem.batch else len(rows))
    # No memory maps: they would turn a part's working arrays read-only.
    parallel = joblib.Parallel(workers, return_as="generator", max_nbytes=None)
    arriving = parallel(joblib.delayed(problem.measure_many)(piece) for piece in pieces)
    try:
        for measures in arriving:  # noqa: UP028 - `yield from` would close it outside the filter below
            yield measures
    finally:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # joblib warns of the tasks that an early stop abandons
            arriving.close()
