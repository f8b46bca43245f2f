"""Uniform crossover (Syswerda, 1989)."""

import numpy as np

import roframe as ro
from roframe_plugins.crossover.pairwise import by_position


@ro.jit
def _pick(mothers: ro.Array, fathers: ro.Array, coins: ro.Array, children: ro.Array) -> None:
    for i in range(len(children)):
        mother, father = mothers[i], fathers[i]
        children[i] = mother if coins[i] else father


def _cross(mothers: ro.Array, fathers: ro.Array, rng: ro.Rng) -> ro.Array:
    coins = np.unpackbits(rng.bit_generator.random_raw(mothers.size // 64 + 1).view(np.uint8))
    children = np.empty(mothers.shape, mothers.dtype)
    _pick(mothers.ravel(), fathers.ravel(), coins, children.ravel())
    return children


def uniform(problem: ro.Problem) -> ro.Crossover:
    """Each position comes from either parent with equal chance."""
    return by_position(problem, "uniform", _cross)
