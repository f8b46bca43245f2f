"""The length of a tour, with a delta for the standard moves and for any exchange of edges."""

from typing import Any, NamedTuple

import numpy as np

import roframe as ro
from roframe_problems.given import landscape_of
from roframe_problems.tours.agenda import Agenda, empty_agenda
from roframe_problems.tours.distances import Distances, between

BRIDGE = ro.OWN
"""The double bridge that cuts the tour after the positions i < j < k < value."""
EXCHANGE = ro.OWN + 1
"""Cut the tour into `i` stretches and join them as `Tour.plans[PLANNED]` says. With none, stay."""

MAX_STRETCHES = 64
PLANNED, _BRIDGED = 0, 1
_BLOCK = 256


@ro.jit(inline=True)
def around(position: int, n: int) -> int:
    """A position that is less than one lap off the row, brought back onto it."""
    return position - n if position >= n else position + n if position < 0 else position


@ro.kernel
class Tour(NamedTuple):
    distances: Distances
    position: ro.Array  # of each city in the row
    agenda: Agenda
    plans: ro.Array  # a plan lists stretches in their new order: first position, direction, length
    planned: ro.Array  # the stretches in a gainful plan for the present tour, or 0 if none is known
    spare: ro.Array

    def evaluate(self, x: ro.Array) -> float:
        length, last = 0.0, x[len(x) - 1]
        for i in range(len(x)):
            length += between(self.distances, last, x[i])
            last = x[i]
        return length

    def reset(self, x: ro.Array) -> float:
        for i in range(len(x)):
            self.position[x[i]] = i
        self.agenda.fill(x)
        self.planned[0] = 0
        return self.evaluate(x)

    def rewind(self, x: ro.Array, earlier: ro.Array) -> None:
        """A kick and its repair leave most blocks of a long tour alone, and comparing them is quick."""
        for first in range(0, len(x), _BLOCK):
            end, changed = min(first + _BLOCK, len(x)), 0
            for i in range(first, end):
                changed |= x[np.uint64(i)] ^ earlier[np.uint64(i)]
            if changed:
                for i in range(first, end):
                    city = x[np.uint64(i)] = earlier[np.uint64(i)]
                    self.position[np.uint32(city)] = i
        self.planned[0] = 0

    def moves(self) -> tuple[int, ...]:
        return ro.SWAP, ro.REVERSE, ro.INSERT, BRIDGE, EXCHANGE

    def delta(self, x: ro.Array, move: ro.Move) -> float:
        if move.kind == ro.REVERSE:
            return _reversal_delta(self.distances, x, move.i, move.j)
        if move.kind == ro.INSERT:
            return _insertion_delta(self.distances, x, move.i, move.j, move.k)
        if move.kind == ro.SWAP:
            return _swap_delta(self.distances, x, min(move.i, move.j), max(move.i, move.j))
        return _plan_delta(self.distances, x, self.plans, move)

    def apply(self, x: ro.Array, move: ro.Move) -> None:
        if move.kind < ro.OWN:
            _make_standard(self, x, move)
        elif move.kind == BRIDGE or move.i:
            _follow_plan(self, x, move)


def tour_over(distances: Distances) -> Tour:
    size = distances.size()
    plans, planned = np.zeros((2, MAX_STRETCHES, 3), np.int64), np.zeros(1, np.int64)
    return Tour(
        distances, np.zeros(size, np.int32), empty_agenda(size), plans, planned, np.zeros(size, np.int32)
    )


def distances_of(problem: ro.Problem, part: str) -> Distances:
    return landscape_of(problem, part, "tsp", Tour).distances


@ro.jit(inline=True)
def _reversal_delta(distances: Distances, x: ro.Array, i: int, j: int) -> float:
    n, first, last = len(x), x[i], x[j]
    before, after = x[i - 1], x[around(j + 1, n)]
    change = 0.0
    if j - i + 1 < n:
        change = between(distances, before, last) + between(distances, first, after)
        change -= between(distances, before, first) + between(distances, last, after)
    if not distances.symmetric:  # every edge inside is now driven the other way
        for k in range(i - (j - i + 1 == n), j):
            change += distances.table[x[k + 1], x[k]] - distances.table[x[k], x[k + 1]]
    return change


@ro.jit(inline=True)
def _insertion_delta(distances: Distances, x: ro.Array, i: int, j: int, k: int) -> float:
    if k - i == len(x):  # the same tour from another city
        return 0.0
    a, b, c, d, e, f = x[i - 1], x[i], x[j - 1], x[j], x[k - 1], x[around(k, len(x))]
    added = between(distances, a, d) + between(distances, e, b) + between(distances, c, f)
    return added - (between(distances, a, b) + between(distances, c, d) + between(distances, e, f))


@ro.jit
def _swap_delta(distances: Distances, x: ro.Array, i: int, j: int) -> float:
    n, change = len(x), 0.0
    for edge in range(4):
        tail = around((i if edge < 2 else j) - 1 + edge % 2, n)
        head = around(tail + 1, n)
        if (edge == 2 and tail == i) or (edge == 3 and head == i):  # neighbors share an edge
            continue
        new_tail = j if tail == i else i if tail == j else tail
        new_head = j if head == i else i if head == j else head
        change += between(distances, x[new_tail], x[new_head]) - between(distances, x[tail], x[head])
    return change


@ro.jit
def _make_standard(tour: Tour, x: ro.Array, move: ro.Move) -> None:
    for end in (move.i, move.j, move.k if move.kind == ro.INSERT else move.j):
        for beside in range(end - 1, end + 2):
            tour.agenda.add(x[around(beside, len(x))])
    ro.make_move(x, move)
    if move.kind == ro.SWAP:
        tour.position[x[move.i]], tour.position[x[move.j]] = move.i, move.j
    else:
        for i in range(move.i, move.k if move.kind == ro.INSERT else move.j + 1):
            tour.position[np.uint32(x[np.uint64(i)])] = i
    tour.planned[0] = 0


@ro.jit(inline=True)
def last_of(plan: ro.Array, s: int, n: int) -> int:
    return around(plan[s, 0] + plan[s, 1] * (plan[s, 2] - 1), n)


@ro.jit
def _plan_delta(distances: Distances, x: ro.Array, plans: ro.Array, move: ro.Move) -> float:
    """On one-way distances no plan reverses a stretch."""
    n, change, plan, count = len(x), 0.0, plans[PLANNED], move.i
    if move.kind == BRIDGE:  # the four stretches keep their direction and come in the opposite order
        plan, count, cuts = plans[_BRIDGED], 4, (move.i + n, int(move.value), move.k, move.j, move.i)
        for s in range(count):
            plan[s, 0], plan[s, 1], plan[s, 2] = around(cuts[s + 1] + 1, n), 1, cuts[s] - cuts[s + 1]
    for s in range(count):
        last = last_of(plan, s, n)
        cut = last if plan[s, 1] > 0 else plan[s, 0]
        change += between(distances, x[last], x[plan[around(s + 1, count), 0]])
        change -= between(distances, x[cut], x[around(cut + 1, n)])
    return change


@ro.jit
def _follow_plan(tour: Tour, x: ro.Array, move: ro.Move) -> None:
    """The longest stretch stays where it is, and the others are laid out behind it."""
    bridge = move.kind == BRIDGE
    plan, count = tour.plans[_BRIDGED if bridge else PLANNED], 4 if bridge else move.i
    n, moved = len(x), 0
    longest: Any = np.int64(0)  # a plain 0 would compile `last_of` twice
    for s in range(count):
        tour.agenda.add(x[plan[s, 0]])
        tour.agenda.add(x[last_of(plan, s, n)])
        if plan[s, 2] > plan[longest, 2]:
            longest = s
    for later in range(1, count):
        s = around(longest + later, count)
        at, direction = plan[s, 0], plan[s, 1]
        for _ in range(plan[s, 2]):
            tour.spare[np.uint64(moved)] = x[np.uint64(at)]
            at, moved = around(at + direction, n), moved + 1
    at, direction = last_of(plan, longest, n), plan[longest, 1]
    for i in range(moved):
        at, city = around(at + direction, n), tour.spare[i]
        x[np.uint64(at)], tour.position[np.uint32(city)] = city, at
    tour.planned[0] = 0
