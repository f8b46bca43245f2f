"""Max-cut as an outside plugin, written to the pattern of docs/own-problems.md."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

import roframe as ro


@ro.kernel
class Cut(NamedTuple):
    first: ro.Array
    neighbor: ro.Array
    weight: ro.Array
    order: ro.Array
    cursor: ro.Array
    worth: ro.Array  # what a vertex adds on side 1 over side 0

    def evaluate(self, x):
        total = 0.0
        for v in range(len(x)):
            for e in range(self.first[v], self.first[v + 1]):
                total += (x[v] > x[self.neighbor[e]]) * self.weight[e]
        return total

    def reset(self, x):
        for v in range(len(x)):
            self.worth[v] = 0
            for e in range(self.first[v], self.first[v + 1]):
                self.worth[v] += (1 - 2 * x[self.neighbor[e]]) * self.weight[e]
        return self.evaluate(x)

    def moves(self):
        return (ro.SET,)

    def propose(self, x, random):
        place = self.cursor[0]
        self.cursor[0] = place + 1 if place + 1 < len(x) else 0
        v = np.int64(self.order[np.uint64(place)])
        return ro.Move(ro.SET, v, 1 - x[np.uint64(v)], 0, 0.0)

    def delta(self, x, move):
        v = np.uint64(move.i)
        return self.worth[v] * (move.j - x[v])

    def apply(self, x, move):
        v = np.uint64(move.i)
        change = 2 * (move.j - x[v])
        x[v] = move.j
        for e in range(np.uint64(self.first[v]), np.uint64(self.first[v + np.uint64(1)])):
            self.worth[self.neighbor[e]] -= change * self.weight[e]


def outside_cut(file: str) -> ro.Problem:
    """Max-cut on a Gset file."""
    header, *edges = Path(file).read_text().splitlines()
    n, (a, b, weights) = int(header.split()[0]), np.loadtxt(edges, np.int64, ndmin=2).T
    source, target, weight = np.r_[a, b] - 1, np.r_[b, a] - 1, np.r_[weights, weights]
    if source.min() < 0 or source.max() >= n:
        raise ro.RoframeError(f"{file}: vertices must be from 1 to {n}.")
    by_source, degrees = np.argsort(source, kind="stable"), np.bincount(source, minlength=n)
    landscape = Cut(
        ro.frozen(np.r_[0, degrees.cumsum()], np.uint32),
        ro.frozen(target[by_source], np.uint32),
        ro.frozen(weight[by_source], np.int32),
        ro.frozen(np.argsort(degrees, kind="stable"), np.uint32),
        np.zeros(1, np.int64),
        np.zeros(n, np.int32),
    )
    return ro.Problem(landscape, ro.Bits(n), suggest={"optimizer": "sa"})


@ro.hookimpl
def roframe_problem():
    return {"outside-cut": outside_cut}
