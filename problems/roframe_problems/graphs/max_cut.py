"""Max-cut: split the vertices in two so that the edges between the sides weigh most."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

import roframe as ro


@ro.kernel
class MaxCut(NamedTuple):
    first: ro.Array  # where each vertex's edges begin
    neighbor: ro.Array
    weight: ro.Array
    pull: ro.Array  # what a vertex gains by going from side 0 to side 1

    def evaluate(self, x: ro.Array) -> float:
        cut = 0.0
        for v in range(len(x)):
            if x[v]:
                for e in range(self.first[v], self.first[v + 1]):
                    cut += self.weight[e] * (1 - x[self.neighbor[e]])
        return cut

    def reset(self, x: ro.Array) -> float:
        for v in range(len(x)):
            self.pull[v] = 0
            for e in range(self.first[v], self.first[v + 1]):
                self.pull[v] += self.weight[e] * (1 - 2 * x[self.neighbor[e]])
        return self.evaluate(x)

    def moves(self) -> tuple[int, ...]:
        return (ro.SET,)

    def delta(self, x: ro.Array, move: ro.Move) -> float:
        v = np.uint64(move.i)
        return float(self.pull[v] * (move.j - x[v]))

    def apply(self, x: ro.Array, move: ro.Move) -> None:
        v = np.uint64(move.i)
        change = 2 * (x[v] - move.j)
        x[v] = move.j
        for e in range(self.first[v], self.first[v + np.uint64(1)]):
            self.pull[self.neighbor[np.uint64(e)]] += change * self.weight[np.uint64(e)]


def max_cut(file: str) -> ro.Problem:
    """Maximize the weight of the edges between two sides."""
    with Path(file).open() as f:
        size = int(f.readline().split()[0])
        a, b, w = np.loadtxt(f, dtype=np.int32).T
    source, target, weight = np.r_[a, b] - 1, np.r_[b, a] - 1, np.r_[w, w]
    order = np.argsort(source, kind="stable")
    start = np.searchsorted(source[order], np.arange(size + 1))
    landscape = MaxCut(
        ro.frozen(start, np.uint32),
        ro.frozen(target[order], np.uint32),
        ro.frozen(weight[order]),
        np.zeros(size, np.int32),
    )
    return ro.Problem(landscape, ro.Bits(size), suggest={"optimizer": "sa(neighborhood=sweep)"})
