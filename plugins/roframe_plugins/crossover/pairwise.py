"""From compiled functions over pairs of rows to crossovers."""

from collections.abc import Callable
from typing import Any

import numpy as np

import roframe as ro
from roframe_plugins.mixed_spaces import require_leaves


def pairwise(breed: Callable[..., None], *options: Any) -> ro.Crossover:
    """`breed(mothers, fathers, children, random, *options)` fills the children."""

    def cross(mothers: ro.Array, fathers: ro.Array, rng: ro.Rng) -> ro.Array:
        children = np.empty_like(mothers)
        breed(mothers, fathers, children, rng.compiled, *options)
        return children

    return cross


def by_position(problem: ro.Problem, name: str, cross: ro.Crossover) -> ro.Crossover:
    """A crossover that takes each position from one parent or the other, fitted to the problem's space."""
    space = problem.space
    if not isinstance(space, ro.Subset):
        require_leaves(problem, name, ro.Bits, ro.Labels, ro.Integers, ro.Reals)
        return cross

    def cross_within_limits(mothers: ro.Array, fathers: ro.Array, rng: ro.Rng) -> ro.Array:
        children = cross(mothers, fathers, rng)
        sizes = children.sum(axis=1)
        allowed = sizes.clip(space.min_size, space.max_size)
        off = np.flatnonzero(sizes != allowed)
        # Items that both parents hold are the last to go, and those of neither the last to come.
        claim = 3 * children[off] + mothers[off] + fathers[off] + rng.random((len(off), space.size))
        children[off] = (-claim).argsort(axis=1).argsort(axis=1) < allowed[off, None]
        return children

    return cross_within_limits
