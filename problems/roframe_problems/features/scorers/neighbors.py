"""k nearest neighbors, from distances that are summed one column at a time."""

import math

import numpy as np

import roframe as ro
from roframe_problems.features.scorers.batches import Batch
from roframe_problems.features.scorers.data import FoldData

# Distances this close are equal, so that the order of a sum does not matter. The earlier row then wins.
_EQUAL = 1e-11


class Neighbors:
    votes, exact, effort = True, False, 3

    def __init__(self, data: FoldData, count: int, power: int, weighted: bool) -> None:
        folds = list(data.folds())
        self.settings, self.weighted = (count, power == 2), weighted
        self.classify = data.classes is not None
        self.edges, self.sizes = data.edges, data.sizes
        self.train = data.padded([fold.train for fold in folds])
        self.test = np.concatenate([fold.test.T for fold in folds]).copy()
        self.targets = data.padded([fold.targets.astype(float) for fold in folds])
        self.seconds = 1e-5 + len(data.truth) * (2e-8 * count + 4e-10 * data.sizes.max())

    def predict(self, batch: Batch, out: ro.Array, unsure: ro.Array) -> None:
        count, squared = self.settings
        sums = np.zeros((batch.columns.shape[1], self.train.shape[2]))
        scratch = sums, np.empty(count), np.empty(count, np.int64)
        tables = self.train, self.test, self.targets, self.edges, self.sizes
        _vote_all(tuple(batch), tables, (squared, self.weighted, self.classify), scratch, out)
        if self.weighted and self.classify:
            top = np.sort(out, axis=1)[:, -2:]
            unsure |= (top[:, 1] - top[:, 0] < 1e-9).any(axis=1)


@ro.jit
def _add_column(before: ro.Array, after: ro.Array, values: ro.Array, own: float, squared: bool) -> None:
    if squared:
        for row in range(len(after)):
            after[row] = before[row] + (values[row] - own) * (values[row] - own)
    else:
        for row in range(len(after)):
            after[row] = before[row] + abs(values[row] - own)


@ro.jit(inline=True)
def _find_nearest(distances: ro.Array, best: ro.Array, nearest: ro.Array) -> None:
    """Replace `nearest` by the rows at the least distances. Its old rows bound how far to look."""
    last, limit = len(best) - 1, 0.0
    for i in range(len(best)):
        limit, best[i] = max(limit, distances[nearest[i]]), np.inf
    limit = limit * (1 + 100 * _EQUAL) + 1e-300
    for row in range(len(distances)):
        distance = distances[row]
        if distance < limit:
            place = last
            while place > 0 and distance < best[place - 1] * (1 - _EQUAL):
                best[place], nearest[place] = best[place - 1], nearest[place - 1]
                place -= 1
            best[place], nearest[place] = distance, row
            limit = min(limit, best[last] * (1 - _EQUAL))


@ro.jit
def _vote_all(
    batch: tuple[ro.Array, ...],
    tables: tuple[ro.Array, ...],
    settings: tuple[bool, bool, bool],
    scratch: tuple[ro.Array, ...],
    out: ro.Array,
) -> None:
    (columns, sizes, shared), (sums, best, nearest) = ro.borrow(batch), ro.borrow(scratch)
    (train, test, targets, edges, counts), (squared, weighted, classify) = ro.borrow(tables), settings
    for fold in range(len(counts)):
        rows = counts[fold]
        for i in range(len(nearest)):
            nearest[i] = i
        for row in range(edges[fold], edges[fold + 1]):
            for subset in range(len(sizes)):
                for layer in range(shared[subset], sizes[subset]):
                    column = columns[subset, layer]
                    _add_column(
                        sums[layer], sums[layer + 1, :rows], train[fold, column], test[row, column], squared
                    )
                _find_nearest(sums[sizes[subset], :rows], best, nearest)
                total, touching = 0.0, best[0] == 0
                for i in range(len(best)):
                    weight, target = 1.0, targets[fold, nearest[i]]
                    if weighted:
                        distance = math.sqrt(best[i]) if squared else best[i]
                        weight = 1.0 * (distance == 0) if touching else 1 / distance
                    out[subset, int(target) if classify else 0, row] += (
                        weight if classify else weight * target
                    )
                    total += weight
                for label in range(out.shape[1]):
                    out[subset, label, row] /= total
