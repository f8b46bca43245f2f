"""Tournament selection."""

from typing import Annotated

import numpy as np

import roframe as ro


@ro.jit
def _play(scores: ro.Array, size: int, winners: ro.Array, random: ro.Random) -> None:
    for i in range(len(winners)):
        winner = random.below(len(scores))
        for _ in range(size - 1):
            rival = random.below(len(scores))
            winner = rival if scores[rival] > scores[winner] else winner
        winners[i] = winner


def tournament(problem: ro.Problem, size: Annotated[int, ro.Range(1, 100_000)] = 3) -> ro.Selection:
    """Each parent is the best of `size` candidates drawn at random."""

    def select(scores: ro.Array, count: int, rng: ro.Rng) -> ro.Array:
        winners = np.empty(count, np.int64)
        _play(scores, size, winners, rng.compiled)
        return winners

    return select
