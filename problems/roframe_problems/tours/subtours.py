"""Links that fall into several closed loops, and their repair into one tour.

Links are each city's predecessor and successor, in any order on two-way distances.
"""

from typing import Any, NamedTuple

import numpy as np

import roframe as ro
from roframe_problems.tours.candidates import Candidates
from roframe_problems.tours.distances import City, Distances, between


class Loops(NamedTuple):
    """The closed loops of some links. Loop i is `cities[begins[i]:begins[i + 1]]`."""

    cities: ro.Array
    begins: ro.Array
    loop_of: ro.Array
    joined_to: ro.Array
    sizes: ro.Array


@ro.jit
def find_loops(links: ro.Array, loops: Loops) -> int:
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
def join_smallest(distances: Distances, near: Candidates, links: ro.Array, loops: Loops, count: int) -> float:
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
                    other: Any = City(k) if everywhere else near.cities[city, k]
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
