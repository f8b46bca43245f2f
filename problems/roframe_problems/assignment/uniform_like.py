"""Uniform-like crossover (Tate and Smith, 1995), for orders in which places matter and neighbors do not."""

import numpy as np

import roframe as ro


def uniform_like(problem: ro.Problem) -> ro.Crossover:
    """Each position takes either parent's value if that is still free. The rest are filled at random."""
    problem.require("uniform-like", ro.Permutation)

    def cross(mothers: ro.Array, fathers: ro.Array, rng: ro.Rng) -> ro.Array:
        children = np.empty_like(mothers)
        _breed(mothers, fathers, children, rng.compiled)
        return children

    return cross


@ro.jit
def _breed(mothers: ro.Array, fathers: ro.Array, children: ro.Array, random: ro.Random) -> None:
    size = children.shape[1]
    taken_by, gaps = np.full(size, -1), np.empty(size, np.int64)
    for child in range(len(children)):
        missing = 0
        for i in range(size):
            one, other = mothers[child, i], fathers[child, i]
            if random.below(2):
                one, other = other, one
            value = other if taken_by[one] == child else one
            if taken_by[value] == child:
                gaps[missing] = i
                missing += 1
            else:
                children[child, i], taken_by[value] = value, child
        for value in range(size):
            if taken_by[value] != child:
                gap = random.below(missing)
                missing -= 1
                children[child, gaps[gap]], gaps[gap] = value, gaps[missing]
