"""Pisinger's knapsack files: `ITEMS CAPACITY`, then `PROFIT WEIGHT` for each item."""

import itertools

import numpy as np

import roframe as ro
from roframe_problems.formats.records import check_count, check_size, first_line, table_of
from roframe_problems.formats.source import File, Source


def read_pisinger(file: File) -> tuple[ro.Array, ro.Array, float]:
    """The profits, the weights and the capacity. A solution on a line after the items is not read."""
    source = Source(file)
    lines = source.lines()
    header = first_line(source, lines, "items")
    size, capacity = table_of(source, [header], "ITEMS CAPACITY", 2).values[0]
    check_size(source, "items", size, header[0])
    if capacity < 0:
        raise source.fault(f"the capacity must be at least 0, found {capacity:.15g}", header[0])
    size = int(size)
    items, places = table_of(source, itertools.islice(lines, size), "PROFIT WEIGHT", 2)
    check_count(source, "items", size, places, header)
    rest = list(itertools.islice(lines, 2))
    if len(rest) > 1 or (rest and size != 2 and len(rest[0][1].split(maxsplit=2)) == 2):
        raise source.fault(f"the header promises {size:,} items, and the file goes on", rest[0][0])
    for wrong in np.flatnonzero(items[:, 1] < 0):
        raise source.fault(f"a weight must be at least 0, found {items[wrong, 1]:.15g}", places[wrong])
    return items[:, 0], items[:, 1], float(capacity)
