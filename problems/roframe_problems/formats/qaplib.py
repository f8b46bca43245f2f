"""QAPLIB files: a size, then two matrices whose rows may wrap freely."""

import itertools

import roframe as ro
from roframe_problems.formats.records import check_count, check_size, first_line
from roframe_problems.formats.source import File, Source


def read_qaplib(file: File, most: int) -> tuple[ro.Array, ro.Array]:
    """The two matrices, of up to `most` rows."""
    source = Source(file)
    lines = source.lines()
    header = first_line(source, lines, "matrices")
    stated, _ = source.numbers([header])
    check_size(source, "facilities", stated[0], header[0], most)
    size = int(stated[0])
    numbers, places = source.numbers(itertools.chain([header], lines))
    # Some collections put the best known cost beside the size.
    skipped = 2 if len(stated) == 2 and len(numbers) == 2 + 2 * size * size else 1
    check_count(source, "matrix entries", 2 * size * size, places[skipped:], header)
    flows, distances = numbers[skipped:].reshape(2, size, size)
    return flows, distances
