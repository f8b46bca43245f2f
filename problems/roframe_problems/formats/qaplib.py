"""QAPLIB files: a size, then two matrices whose rows may wrap freely."""

import roframe as ro
from roframe_problems.formats.records import check_count, check_size
from roframe_problems.formats.source import File, Source


def read_qaplib(file: File, most: int) -> tuple[ro.Array, ro.Array]:
    """The two matrices, of up to `most` rows."""
    source = Source(file)
    lines = list(source.lines())
    if not lines:
        raise source.fault("it holds no matrices")
    header, _ = source.numbers(lines[:1])
    check_size(source, "facilities", header[0], lines[0][0], most)
    size = int(header[0])
    numbers, places = source.numbers(lines)
    # Some collections put the best known cost beside the size.
    skipped = 2 if len(header) == 2 and len(numbers) == 2 + 2 * size * size else 1
    check_count(source, "matrix entries", 2 * size * size, places[skipped:], lines[-1][0])
    flows, distances = numbers[skipped:].reshape(2, size, size)
    return flows, distances
