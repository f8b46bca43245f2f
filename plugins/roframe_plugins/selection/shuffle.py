"""Selection without pressure."""

import numpy as np

import roframe as ro


def shuffle(problem: ro.Problem) -> ro.Selection:
    """Everyone in turn, whatever their scores. It suits a crossover that returns no worse than a parent."""

    def select(scores: ro.Array, count: int, rng: ro.Rng) -> ro.Array:
        return np.concatenate([rng.permutation(len(scores)) for _ in range(count // len(scores) + 1)])[:count]

    return select
