"""Uniform crossover (Syswerda, 1989)."""

import numpy as np

import roframe as ro
from roframe_plugins.crossover.pairwise import FREE_SPACES


def uniform(problem: ro.Problem) -> ro.Crossover:
    """Each position comes from either parent with equal chance."""
    problem.require("uniform", *FREE_SPACES)

    def cross(mothers: ro.Array, fathers: ro.Array, rng: ro.Rng) -> ro.Array:
        words = rng.bit_generator.random_raw(mothers.size // 64 + 1)
        children = np.empty_like(mothers)
        _pick(mothers.ravel(), fathers.ravel(), np.unpackbits(words.view(np.uint8)), children.ravel())
        return children

    return cross


@ro.jit
def _pick(mothers: ro.Array, fathers: ro.Array, coins: ro.Array, children: ro.Array) -> None:
    for i in range(len(children)):
        mother, father = mothers[i], fathers[i]
        children[i] = mother if coins[i] else father
