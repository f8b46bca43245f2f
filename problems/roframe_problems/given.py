"""Checks on an instance that is given as Python values."""

import reprlib
from typing import Any, TypeVar

import numpy as np

import roframe as ro

T = TypeVar("T")

MAX_NUMBER = 1e40  # so that no sum of products overflows


def one_source(problem: str, **sources: Any) -> None:
    """Refuse an instance that is given in more ways than one."""
    given = [name for name, source in sources.items() if source is not None]
    if len(given) > 1:
        raise ro.RoframeError(f"{problem} takes one of {', '.join(sources)}, got {' and '.join(given)}.")


def finite_array(name: str, values: Any, dimensions: int) -> ro.Array:
    try:
        array = np.array(values, np.float64)
    except (TypeError, ValueError, OverflowError):
        array = None
    if array is None or array.ndim != dimensions:
        shape = ("a number", "a list of numbers", "a matrix of numbers")[dimensions]
        raise ro.RoframeError(f"{name} must be {shape}, got {reprlib.repr(values)}.")
    if len(wrong := array[~(np.abs(array) <= MAX_NUMBER)]):
        raise ro.RoframeError(f"{name} must lie within {MAX_NUMBER:g} of 0, got {wrong[0]}.")
    return array


def landscape_of(problem: ro.Problem, part: str, owner: str, *classes: type[T]) -> T:
    """For the factory of a problem's own part: its landscape, or an error if it is another problem."""
    if not isinstance(problem.landscape, classes):
        raise ro.RoframeError(f"{part} works on {owner} only, not on {problem.name}.")
    return problem.landscape
