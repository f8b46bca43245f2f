"""Uniform crossover (Syswerda, 1989)."""

import numpy as np

import roframe as ro
from roframe_plugins.crossover.pairwise import by_position, room_for_children


@ro.jit
def _pick(mothers: ro.Array, fathers: ro.Array, coins: ro.Array, children: ro.Array) -> None:
    for i in range(len(children)):
        mother, father = mothers[i], fathers[i]
        children[i] = mother if coins[i] else father


def uniform(problem: ro.Problem) -> ro.Crossover:
    """Each position comes from either parent with equal chance."""

    def cross(mothers: ro.Array, fathers: ro.Array, rng: ro.Rng) -> ro.Array:
        children = room_for_children(problem.space, mothers, fathers)
        coins = np.unpackbits(rng.bit_generator.random_raw(mothers.size // 64 + 1).view(np.uint8))
        _pick(mothers.ravel(), fathers.ravel(), coins, children.ravel())
        return children

    return by_position(problem, "uniform", cross)
