"""Which position depends on which: nothing, a chain, or the tree of Chow and Liu (1968)."""

import math
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

import roframe as ro
from roframe.information import Columns

MAX_LINKED = 10_000
_PAIRS_A_CALL = 100_000  # Ctrl-C waits for a compiled call

Edge: TypeAlias = tuple[int, int, float]


class Forest(NamedTuple):
    """Parents come before their children in `order`. The other arrays are by position."""

    order: ro.Array
    parents: ro.Array  # -1 for a root
    weights: ro.Array  # mutual information with the parent, in bits


Structure: TypeAlias = Callable[[Columns, float, ro.Rng], Forest]
"""Takes the number of samples, to leave out links that chance explains. With infinity it keeps them all."""


def unlinked(size: int) -> Forest:
    return Forest(np.arange(size), np.full(size, -1), np.zeros(size))


@ro.jit
def _grow(columns: Columns, forest: Forest, shared: ro.Array, first: int, stop: int, chained: bool) -> None:
    """Fill the places from `first` to `stop` of the order. Those behind them hold what still waits."""
    own, (order, parents, weights) = ro.borrow(columns), ro.borrow(forest)
    for place in range(first, stop):
        last, waiting = order[place - 1], order[place:]
        own.against(last, waiting, shared)
        chosen, most = 0, -np.inf
        for t in range(len(waiting)):
            j = np.uint64(waiting[t])
            if chained or shared[t] >= weights[j]:
                parents[j], weights[j] = last, shared[t]
            merit = weights[j] - own.entropies[j] if chained else weights[j]
            if merit > most:
                chosen, most = t, merit
        waiting[0], waiting[chosen] = waiting[chosen], waiting[0]


def _grown(columns: Columns, order: ro.Array, *, chained: bool) -> Forest:
    forest, shared = unlinked(len(columns.entropies))._replace(order=order), np.empty(len(order))
    step = max(1, _PAIRS_A_CALL // max(len(order), 1))
    for first in range(1, len(order), step):
        _grow(columns, forest, shared, first, min(first + step, len(order)), chained)
    return forest


def _beyond_chance(columns: Columns, forest: Forest, samples: float) -> ro.Array:
    """Whether each position's link passes a G-test, at a level that allows for picking the best of many.

    The quantile is Fisher's approximation. Without the test, a model copies the accidents of its sample.
    """
    freedom = np.maximum(np.exp2(columns.entropies) - 1, 1)
    quantile = (np.sqrt(freedom * freedom[forest.parents] - 0.5) + math.sqrt(math.log(len(freedom)))) ** 2
    passed: ro.Array = forest.weights >= quantile / (2 * math.log(2) * samples)
    return passed & (forest.parents >= 0)


def greedy_chain(columns: Columns, samples: float, rng: ro.Rng) -> Forest:
    """Begin with the least entropy, and go on with the least entropy given the last position."""
    order = rng.permutation(len(columns.entropies))
    chain = _grown(columns, order[columns.entropies[order].argsort(kind="stable")], chained=True)
    return chain._replace(parents=np.where(_beyond_chance(columns, chain, samples), chain.parents, -1))


def _heavy_edges(columns: Columns, rng: ro.Rng) -> Forest:
    """Drops each edge that is the lightest on some cycle, ties at random. No spanning tree needs those."""
    order = rng.permutation(len(columns.entropies))
    varies = columns.entropies[order] > 0
    heavy, constant = _grown(columns, order[varies], chained=False), order[~varies]
    order = np.concatenate([heavy.order, constant])
    # A constant shares nothing with any position, so one edge for it is as good as another.
    heavy.parents[constant] = order[0]
    heavy.parents[order[0]] = -1
    return heavy._replace(order=order)


def spanning_tree(columns: Columns, samples: float, rng: ro.Rng) -> Forest:
    """The maximum spanning tree of mutual information. networkx would be slow on the complete graph."""
    with ro.untimed():
        import networkx as nx

    heavy = _heavy_edges(columns, rng)
    linked = _beyond_chance(columns, heavy, samples)
    ends = heavy.parents[linked].tolist(), linked.nonzero()[0].tolist()
    graph = nx.Graph()
    graph.add_weighted_edges_from(zip(*ends, heavy.weights[linked].tolist(), strict=True))
    tree = nx.maximum_spanning_tree(graph)
    neighbors = dict(tree.adjacency())
    # A graph refers to itself, so its edges would pile up until a full garbage collection.
    graph.clear()
    tree.clear()
    order, parents = heavy.order[~linked[heavy.order]].tolist(), [-1] * len(linked)
    for parent in order:
        for child in neighbors.get(parent, ()):
            if child != parents[parent]:
                parents[child] = parent
                order.append(child)
    return Forest(np.array(order), np.array(parents), heavy.weights)


class Linking(NamedTuple):
    """How a model finds its links. Without a structure it has none."""

    structure: Structure | None
    prune: bool = True
    every: int = 1  # fits for which the links stand, while all else is fitted anew


class Linked:
    """A model in which each position depends on at most one other."""

    def __init__(self, size: int, linking: Linking) -> None:
        self.structure, self.prune, self.every = linking
        self.fits = 0
        self.order, self.parents, _ = unlinked(size)

    def columns(self) -> Columns:
        """The rows of the latest fit."""
        raise NotImplementedError

    def link(self, samples: int, rng: ro.Rng) -> None:
        if self.structure is not None and self.fits % self.every == 0:
            evidence = samples if self.prune else math.inf
            self.order, self.parents, _ = self.structure(self.columns(), evidence, rng)
        self.fits += 1

    def dependencies(self) -> list[Edge]:
        """Every link of the latest fit, those too weak for sampling included."""
        if self.structure is None:
            return []
        _, parents, weights = (each.tolist() for each in self.structure(self.columns(), math.inf, ro.Rng(0)))
        return [(parent, i, weights[i]) for i, parent in enumerate(parents) if parent >= 0]
