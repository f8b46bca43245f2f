"""Turns a compiled function over pairs of rows into a crossover."""

from collections.abc import Callable
from typing import Any

import numpy as np

import roframe as ro

FREE_SPACES = ro.Bits, ro.Labels, ro.Integers, ro.Reals
"""Spaces in which any mix of two rows, position by position, is valid."""


def pairwise(breed: Callable[..., None], *options: Any) -> ro.Crossover:
    """`breed(mothers, fathers, children, random, *options)` fills the children."""

    def cross(mothers: ro.Array, fathers: ro.Array, rng: ro.Rng) -> ro.Array:
        children = np.empty_like(mothers)
        breed(mothers, fathers, children, rng.compiled, *options)
        return children

    return cross
