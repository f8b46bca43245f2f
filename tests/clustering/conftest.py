import itertools

import numpy as np
import pytest


@pytest.fixture
def blobs():
    """`blobs(k)` gives k well separated clusters on a grid, and their labels."""

    def make(k, size=30, width=2, seed=0):
        labels = np.repeat(np.arange(k), size)
        points = np.random.default_rng(seed).normal(size=(len(labels), width))
        points[:, :2] += 12 * np.column_stack(np.divmod(labels, 5))
        return points, labels

    return make


@pytest.fixture
def partitions():
    """`partitions(n, k)` lists every way to split n points into k clusters, once each."""

    def every(n, k):
        rows = itertools.product(range(k), repeat=n - 1)
        return [np.array((0, *row)) for row in rows if list(dict.fromkeys((0, *row))) == list(range(k))]

    return every
