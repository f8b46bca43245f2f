"""Random splits that keep the mix of classes, even where a class has fewer rows than there are folds."""

import numpy as np

from roframe.arrays import Array


def _dealing_order(strata: Array, rng: np.random.Generator) -> Array:
    """The rows class by class, in random order. The only row of a class is left out, so it always trains."""
    order = np.lexsort((rng.random(len(strata)), strata))
    dealt: Array = order[np.bincount(strata)[strata[order]] > 1]
    return dealt


def held_out_rows(strata: Array, groups: Array | None, share: float, rng: np.random.Generator) -> Array:
    """A mask of about this share of the rows of each class, or of whole groups."""
    if groups is not None:
        count = groups.max() + 1
        return np.isin(groups, rng.permutation(count)[: max(1, round(share * count))])
    order, held = _dealing_order(strata, rng), np.zeros(len(strata), bool)
    held[order[np.diff(np.floor(share * np.arange(len(order) + 1) + 0.5)) > 0]] = True
    return held


def folds_of(
    strata: Array, groups: Array | None, count: int, rng: np.random.Generator
) -> list[tuple[Array, Array]]:
    folds = np.full(len(strata), -1)
    if groups is None:
        order = _dealing_order(strata, rng)
        folds[order] = np.arange(len(order)) % count
    else:
        codes = np.unique(groups, return_inverse=True)[1]
        folds = rng.permutation(codes.max() + 1)[codes] % count
    return [(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in range(count)]
