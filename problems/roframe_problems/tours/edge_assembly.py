"""Edge assembly crossover (Nagata and Kobayashi, 1997 and 2013), with one AB-cycle to a child.

The edges that only one parent has fall into cycles that take an edge of each in turn. Trading the mother's
edges on such a cycle for the father's leaves some closed loops, which the cheapest 2-opt moves join.
Of several such children, the one is kept that gains most for the entropy that it costs the population.
"""

from typing import Annotated, NamedTuple

import numpy as np

import roframe as ro
from roframe_problems.tours.candidates import Candidates, Neighbors, candidates_of
from roframe_problems.tours.distances import Distances, between
from roframe_problems.tours.greedy import greedy_tours
from roframe_problems.tours.subtours import Loops, find_loops, join_smallest
from roframe_problems.tours.tour import around, distances_of

_ROUNDING = 1e-12
_NOISE = 1.2  # with much less, every start shares some wrong edges
_FREE = 0.01  # a smaller loss of entropy counts as this much


class _Census(NamedTuple):
    """How common each edge is. The edge from a to b is counted in the slot `keys[a] ^ keys[b]`."""

    keys: ro.Array
    log_counts: ro.Array


def _census_of(rows: ro.Array, rng: ro.Rng) -> _Census:
    slots = 32 << rows.shape[1].bit_length()  # so many that few edges share one
    keys = rng.integers(slots, size=rows.shape[1], dtype=np.uint32)
    keyed = keys[rows]
    counts = np.bincount((keyed ^ np.roll(keyed, 1, axis=1)).ravel(), minlength=slots)
    return _Census(keys, np.log(np.maximum(np.arange(counts.max() + 1), 1))[counts])


class EdgeAssembly(NamedTuple):
    distances: Distances
    near: Candidates
    tries: int

    def sample(self, count: int, rng: ro.Rng) -> ro.Array:
        return greedy_tours(self.distances, self.near, count, _NOISE, rng)

    def __call__(self, mothers: ro.Array, fathers: ro.Array, rng: ro.Rng) -> ro.Array:
        n, children = mothers.shape[1], mothers.copy()
        unshared, links, seen = *np.empty((2, 3, n, 2), np.int32), np.empty((2, n), np.int32)
        trail, cycles, ends = np.empty((3, 2 * n + 1), np.int32)
        loops = Loops(*np.empty((5, n + 1), np.int32))
        census = _census_of(mothers, rng)
        for child, father in zip(children, fathers, strict=True):
            _compare(child, father, self.distances.symmetric, links[0], unshared)
            count = _find_cycles(unshared, self.distances.symmetric, seen, trail, cycles, ends, rng.compiled)
            if count:
                chosen = rng.permutation(count)[: self.tries]
                _assemble(self.distances, self.near, links, loops, census, cycles, ends, chosen, child)
        return children


def edge_assembly(
    problem: ro.Problem, tries: Annotated[int, ro.Range(1, 100_000)] = 100, neighbors: Neighbors = 10
) -> EdgeAssembly:
    """For tsp: the mother with some edges of the father, if that makes her shorter.

    It brings greedy tours to start from, and does its own selecting. It works best in
    ga(crossover=edge-assembly, selection=shuffle, mutation_rate=0, elite=0).

    Args:
        tries: Sets of the father's edges to choose the child from.
        neighbors: The near cities through which a closed loop may be joined to the rest.
    """
    distances = distances_of(problem, "edge-assembly")
    return EdgeAssembly(distances, candidates_of(distances, neighbors), tries)


@ro.jit
def _compare(
    mother: ro.Array, father: ro.Array, symmetric: bool, links: ro.Array, unshared: ro.Array
) -> None:
    """Fill in the mother's links, and those of each parent that the other lacks, with -1 for the rest."""
    n = len(mother)
    for i in range(n):
        links[mother[i], 0], links[mother[i], 1] = mother[i - 1], mother[around(i + 1, n)]
    for i in range(n):
        city, his = father[i], (father[i - 1], father[around(i + 1, n)])
        for side in range(2):
            hers, opposite = links[city, side], 1 - side if symmetric else side
            # A one-way cycle follows her edges forward and his backward.
            only_hers = hers != his[side] and hers != his[opposite] and (symmetric or side == 1)
            only_his = his[side] != hers and his[side] != links[city, opposite] and (symmetric or side == 0)
            unshared[0, city, side] = hers if only_hers else -1
            unshared[1, city, side] = his[side] if only_his else -1


@ro.jit
def _find_cycles(
    unshared: ro.Array,
    symmetric: bool,
    seen: ro.Array,
    trail: ro.Array,
    cycles: ro.Array,
    ends: ro.Array,
    random: ro.Random,
) -> int:
    """Use up the edges. Cycle i is `cycles[ends[i]:ends[i + 1]]`, and begins with one of the mother's."""
    n, count, filled = unshared.shape[1], 0, 0
    ends[0] = 0
    for city in range(n):
        seen[0, city] = seen[1, city] = -1
    for origin in range(n):
        depth, trail[0], seen[0, origin] = 0, origin, 0
        while depth or max(unshared[0, origin, 0], unshared[0, origin, 1]) >= 0:
            parent, city, side = depth & 1, trail[depth], random.below(2)
            side = side if unshared[parent, city, side] >= 0 else 1 - side
            reached, unshared[parent, city, side] = unshared[parent, city, side], -1
            if symmetric:
                unshared[parent, reached, int(unshared[parent, reached, 1] == city)] = -1
            depth += 1
            trail[depth], earlier = reached, seen[depth & 1, reached]
            if earlier < 0:
                seen[depth & 1, reached] = depth
                continue
            for i in range(earlier, depth):
                cycles[filled], filled = trail[i + (earlier & 1)], filled + 1
                seen[i & 1, trail[i]] = i if i == earlier else -1
            depth, count = earlier, count + 1
            ends[count] = filled
        seen[0, origin] = -1
    return count


@ro.jit
def _assemble(
    given: Distances,
    near: Candidates,
    all_links: ro.Array,
    loops: Loops,
    census: _Census,
    cycles: ro.Array,
    ends: ro.Array,
    chosen: ro.Array,
    child: ro.Array,
) -> None:
    """Try each chosen cycle on the mother's links, `all_links[0]`, and write the best into `child`."""
    distances, hers, links, best = ro.borrow(given), all_links[0], all_links[1], 0.0
    keys, log_counts = census
    for cycle in chosen:
        first, length, gain, scale, entropy = ends[cycle], ends[cycle + 1] - ends[cycle], 0.0, 0.0, 0.0
        for i in range(0, length, 2):
            a, b, c = cycles[first + i], cycles[first + i + 1], cycles[first + around(i + 2, length)]
            dropped = between(distances, a, b)
            gain, scale = gain + dropped - between(distances, c, b), scale + abs(dropped)
            entropy += log_counts[keys[a] ^ keys[b]] - log_counts[keys[c] ^ keys[b]]
        loss = max(-entropy, _FREE)
        needed = best * loss + _ROUNDING * scale
        if gain <= needed:  # joining loops hardly ever gains
            continue
        for city in range(len(child)):
            links[city, 0], links[city, 1] = hers[city, 0], hers[city, 1]
        for i in range(length):
            city, way = cycles[first + i], 1 - 2 * (i & 1)
            old, new = cycles[first + i + way], cycles[first + around(i - way, length)]
            links[city, int(hers[city, 1] == old)] = new
        count = find_loops(links, loops)
        for _ in range(count - 1):
            gain -= join_smallest(distances, near, links, loops, count)
        if gain > needed:
            best = gain / loss
            find_loops(links, loops)
            ro.copy_into(child, loops.cities[: len(child)])
