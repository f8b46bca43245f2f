"""Selection without pressure."""

import numpy as np

import roframe as ro


def shuffle(problem: ro.Problem) -> ro.Selection:
    """Everyone in turn, whatever their scores. It suits a crossover that returns no worse than a parent."""

    def select(scores: ro.Array, count: int, rng: ro.Rng) -> ro.Array:
        # The halves are paired off, so everyone meets the next in a random ring, and never themselves.
        ring, half = rng.permutation(len(scores)), count // 2
        parents: ro.Array = ring[np.r_[:half, 1 : count - half + 1] % len(ring)]
        return parents

    return select
