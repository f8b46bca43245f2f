"""Root finding as search."""

from collections.abc import Callable
from typing import Any

import numpy as np

import roframe as ro
from roframe_problems.sizes import Size


def root(function: Callable[[Any], Any], low: Any, high: Any, n: Size | None = None) -> ro.Problem:
    """Find where a function is zero, by minimizing the size of its value.

    Args:
        function: Takes a float, or an array of n. It returns a number, or several for a system.
        low: The lower bound, or one for each position.
        high: The upper bound.
        n: The number of unknowns, if more than one.
    """
    if not callable(function):
        raise ro.RoframeError(f"root needs a Python function, got {function!r}.")

    def residual(x: Any) -> float:
        return float(np.hypot.reduce(np.abs(np.ravel(function(x)))))

    return ro.Problem(residual, ro.Reals(low, high, n), maximize=False, optimum=0)
