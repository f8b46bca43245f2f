"""Pisinger's knapsack files: `ITEMS CAPACITY`, then `PROFIT WEIGHT` for each item."""

import numpy as np

import roframe as ro
from roframe_problems.formats.records import check_count, check_size, table_of
from roframe_problems.formats.source import File, Source


def read_pisinger(file: File) -> tuple[ro.Array, ro.Array, float]:
    """The profits, the weights and the capacity. A solution on a line after the items is not read."""
    source = Source(file)
    lines = list(source.lines())
    if not lines:
        raise source.fault("it holds no items")
    size, capacity = table_of(source, lines[:1], "ITEMS CAPACITY", 2)[0][0]
    check_size(source, "items", size, lines[0][0])
    if capacity < 0:
        raise source.fault(f"the capacity must be at least 0, found {capacity:.15g}", lines[0][0])
    size = int(size)
    solved = len(lines) > size + 1 and (size == 2 or len(lines[-1][1].split(maxsplit=2)) != 2)
    items, places = table_of(source, lines[1 : len(lines) - solved], "PROFIT WEIGHT", 2)
    check_count(source, "items", size, places, lines[-1][0])
    for wrong in np.flatnonzero(items[:, 1] < 0):
        raise source.fault(f"a weight must be at least 0, found {items[wrong, 1]:.15g}", places[wrong])
    return items[:, 0], items[:, 1], float(capacity)
