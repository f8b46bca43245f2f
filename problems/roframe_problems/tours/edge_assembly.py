"""Edge assembly crossover (Nagata and Kobayashi, 1997 and 2013), with one AB-cycle to a child.

The edges that only one parent has fall into cycles that take an edge of each in turn. Trading the mother's
edges on such a cycle for the father's leaves some closed loops, which the cheapest 2-opt moves join.
Tours are held as links: each city's predecessor and successor, in any order on two-way distances.
"""

from typing import Annotated, NamedTuple

import numpy as np

import roframe as ro
from roframe_problems.tours.candidates import Candidates, Neighbors, candidates_of
from roframe_problems.tours.distances import City, Distances, between
from roframe_problems.tours.greedy import greedy_tours
from roframe_problems.tours.tour import around, tour_of

_ROUNDING = 1e-12
NOISE = 2.0


class _Loops(NamedTuple):
    """The closed loops of some links. Loop i is `cities[begins[i]:begins[i + 1]]`."""

    cities: ro.Array
    begins: ro.Array
    loop_of: ro.Array
    joined_to: ro.Array
    sizes: ro.Array


class EdgeAssembly(NamedTuple):
    distances: Distances
    near: Candidates
    tries: int

    def sample(self, count: int, rng: ro.Rng) -> ro.Array:
        return greedy_tours(self.distances, self.near, count, NOISE, rng)

    def __call__(self, mothers: ro.Array, fathers: ro.Array, rng: ro.Rng) -> ro.Array:
        n, children = mothers.shape[1], mothers.copy()
        unshared, links, seen = *np.empty((2, 3, n, 2), np.int32), np.empty((2, n), np.int32)
        trail, cycles, ends = np.empty((3, 2 * n + 1), np.int32)
        loops = _Loops(*np.empty((5, n + 1), np.int32))
        for child, father in zip(children, fathers, strict=True):
            _compare(child, father, self.distances.symmetric, links[0], unshared)
            count = _find_cycles(unshared, self.distances.symmetric, seen, trail, cycles, ends, rng.compiled)
            if count:
                chosen = rng.permutation(count)[: self.tries]
                _assemble(self.distances, self.near, links, loops, cycles, ends, chosen, child)
        return children


def edge_assembly(
    problem: ro.Problem, tries: Annotated[int, ro.Range(1, 1000)] = 30, neighbors: Neighbors = 10
) -> EdgeAssembly:
    """For tsp: the mother with some edges of the father, if that makes her shorter.

    It brings greedy tours to start from, and does its own selecting. It works best in
    ga(crossover=edge-assembly, selection=shuffle, mutation_rate=0, elite=0).

    Args:
        tries: Sets of the father's edges to choose the child from.
        neighbors: The near cities through which a closed loop may be joined to the rest.
    """
    distances = tour_of(problem, "edge-assembly").distances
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
    loops: _Loops,
    cycles: ro.Array,
    ends: ro.Array,
    chosen: ro.Array,
    child: ro.Array,
) -> None:
    """Try each chosen cycle on the mother's links, `all_links[0]`, and write the best gain into `child`."""
    distances, hers, links, best = ro.borrow(given), all_links[0], all_links[1], 0.0
    for cycle in chosen:
        for city in range(len(child)):
            links[city, 0], links[city, 1] = hers[city, 0], hers[city, 1]
        first, end, gain, scale = ends[cycle], ends[cycle + 1], 0.0, 0.0
        for i in range(first, end, 2):
            a, b = cycles[i], cycles[i + 1]
            before, after = cycles[i - 1 if i > first else end - 1], cycles[i + 2 if i + 2 < end else first]
            links[a, int(hers[a, 1] == b)], links[b, int(hers[b, 1] == a)] = before, after
            dropped = between(distances, a, b)
            gain, scale = gain + dropped - between(distances, after, b), scale + abs(dropped)
        count = _find_loops(links, loops)
        for _ in range(count - 1):
            gain -= _join_smallest(distances, near, links, loops, count)
        if gain > best + _ROUNDING * scale:
            best = gain
            _find_loops(links, loops)
            ro.copy_into(child, loops.cities[: len(child)])


@ro.jit
def _find_loops(links: ro.Array, loops: _Loops) -> int:
    cities, begins, loop_of, joined_to, sizes = loops
    n, count, filled, origin = len(links), 0, 0, 0
    for city in range(n):
        loop_of[city] = -1
    begins[0] = 0
    while filled < n:
        while loop_of[origin] >= 0:
            origin += 1
        before, city = links[origin, 0], origin
        while loop_of[np.uint32(city)] < 0:
            cities[np.uint32(filled)], loop_of[np.uint32(city)], filled = city, count, filled + 1
            before, city = city, links[np.uint32(city), 0] + links[np.uint32(city), 1] - before
        joined_to[count], sizes[count], begins[count + 1] = count, filled - begins[count], filled
        count += 1
    return count


@ro.jit(inline=True)
def _join_smallest(
    distances: Distances, near: Candidates, links: ro.Array, loops: _Loops, count: int
) -> float:
    """Trade an edge of the smallest loop and one of another for two between them. Returns the cost."""
    cities, begins, loop_of, joined_to, sizes = loops
    smallest = joined_to[0]
    for loop in range(count):
        smallest = joined_to[loop] if sizes[joined_to[loop]] < sizes[smallest] else smallest
    least, a, b, a_side, b_side = np.inf, 0, 0, 0, 0
    for everywhere in range(2):  # if no near city lies outside the loop, one of its cities tries them all
        for loop in range(count):
            for i in range(begins[loop], begins[loop + 1] if joined_to[loop] == smallest else 0):
                if everywhere and least < np.inf:
                    break
                city = cities[i]
                for k in range(len(links) if everywhere else near.cities.shape[1]):
                    other = City(k) if everywhere else near.cities[city, k]
                    if joined_to[loop_of[other]] == smallest:
                        continue
                    across = between(distances, city, other)
                    for sides in range(4 if distances.symmetric else 1):
                        mine, theirs = 1 - (sides & 1), sides >> 1
                        next_city, next_other = links[city, mine], links[other, theirs]
                        cost = across + between(distances, next_other, next_city)
                        cost -= between(distances, city, next_city) + between(distances, next_other, other)
                        if cost < least:
                            least, a, b, a_side, b_side = cost, city, other, mine, theirs
    next_a, next_b = links[a, a_side], links[b, b_side]
    links[a, a_side], links[b, b_side] = b, a
    links[next_a, int(links[next_a, 0] != a)] = next_b
    links[next_b, int(links[next_b, 1] == b)] = next_a
    host = joined_to[loop_of[b]]
    sizes[host] += sizes[smallest]
    for loop in range(count):
        joined_to[loop] = host if joined_to[loop] == smallest else joined_to[loop]
    return least
