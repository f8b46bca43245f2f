"""Truncation selection."""

import math

import roframe as ro


def truncation(problem: ro.Problem, keep: ro.Share = 0.3) -> ro.Selection:
    """Parents are drawn evenly from the best share `keep` of the population."""

    def select(scores: ro.Array, count: int, rng: ro.Rng) -> ro.Array:
        shuffled = rng.permutation(len(scores))  # so that ties at the cut fall at random
        kept = shuffled[(-scores[shuffled]).argsort(kind="stable")[: max(1, math.ceil(keep * len(scores)))]]
        return kept[rng.integers(len(kept), size=count)]

    return select
