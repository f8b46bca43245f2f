"""Graph files: DIMACS, Gset and plain edge lists."""

import re
from typing import NamedTuple

import numpy as np

import roframe as ro
from roframe_problems.formats.records import check_count, header_counts, table_of
from roframe_problems.formats.source import File, Line, Source
from roframe_problems.sizes import MAX_SIZE

_SEPARATORS = re.compile('[,;"]')
# A spreadsheet's error, such as #N/A or #REF!, is no comment: skipping it would lose an edge.
_COMMENT = re.compile(r"#(?!N/A|[A-Z/0]+[!?])|%|[cC](\s|$)")
_NUMBER = re.compile(r"[-+.\d]")


class Edges(NamedTuple):
    """Vertices count from 0. Without weights, an edge that is given twice counts once."""

    size: int
    ends: ro.Array
    weights: ro.Array | None = None


def read_graph(file: File, *, for_coloring: bool) -> Edges:
    """A DIMACS or Gset file. A graph to color may also be an edge list, and may have no loop."""
    source = Source(file)
    lines = [
        (number, words)
        for number, text in source.lines()
        if (words := _SEPARATORS.sub(" ", text).strip()) and not _COMMENT.match(words)
    ]
    if not lines:
        raise source.fault("it holds no graph")
    first, second = lines[0][1].lower().split(), lines[:2][-1][1].partition("{")[0].split()
    if first[0] in ("p", "e"):
        edges, places = _dimacs(source, lines)
    elif not for_coloring or (len(first) == 2 and len(second) == 3 and _NUMBER.match(first[0])):
        edges, places = _gset(source, lines)
    else:
        edges, places = _edge_list(source, lines)
    if for_coloring and len(loops := places[edges.ends[:, 0] == edges.ends[:, 1]]):
        raise source.fault("this edge joins a vertex to itself, which no coloring allows", loops[0])
    return edges


def _vertices(source: Source, ends: ro.Array, places: ro.Array, first: int, last: int) -> ro.Array:
    wrong = (ends < first) | (ends > last) | (ends % 1 != 0)
    if wrong.any():
        row, column = np.argwhere(wrong)[0]
        cause = f"vertices are numbered from {first} to {last:,}, found {ends[row, column]:.15g}"
        raise source.fault(cause, places[row])
    return ends.astype(np.int64) - first


def _dimacs(source: Source, lines: list[Line]) -> tuple[Edges, ro.Array]:
    size, count = header_counts(source, lines[0], "p edge VERTICES EDGES", r"p\s+(?:edges?|col)\s")
    listed = []
    for number, text in lines[1:]:
        if text[0] in "eE":
            listed.append((number, text[1:]))
        elif text[:2].lower().rstrip() != "n":  # the weight of a vertex
            raise source.fault(f"expected `e VERTEX VERTEX`, found {text[:30]!r}", number)
    table, places = table_of(source, listed, "e VERTEX VERTEX", 2)
    ends = _vertices(source, table, places, 1, size)
    # Some files list each edge in both directions, and their headers count it once or twice.
    if not (len(ends) == 2 * count and len(np.unique(np.sort(ends) @ [size, 1])) == count):
        check_count(source, "edges", count, places, lines[-1][0])
    return Edges(size, ends), places


def _gset(source: Source, lines: list[Line]) -> tuple[Edges, ro.Array]:
    size, count = header_counts(source, lines[0], "VERTICES EDGES")
    table, places = table_of(source, lines[1:], "VERTEX VERTEX WEIGHT", 3)
    check_count(source, "edges", count, places, lines[-1][0])
    return Edges(size, _vertices(source, table[:, :2], places, 1, size), table[:, 2]), places


def _edge_list(source: Source, lines: list[Line]) -> tuple[Edges, ro.Array]:
    titled = len(lines) > 1 and not any(map(_NUMBER.match, lines[0][1].split()))
    title = lines[0]
    # networkx writes an edge's attributes after it, in braces.
    lines = [(number, text.partition("{")[0]) for number, text in lines[titled:]]
    weighted = len(lines[0][1].split()) == 3
    if titled and weighted and "weight" not in title[1].lower().split()[-1]:
        # Row numbers in a first column would otherwise pass for vertices.
        raise source.fault(
            "an edge list has two columns of vertices, and perhaps a third named weight", title[0]
        )
    table, places = table_of(source, lines, "VERTEX VERTEX" + " WEIGHT" * weighted, 2 + weighted)
    ends = _vertices(source, table[:, :2], places, 0, MAX_SIZE - 1)
    if not (titled or weighted) and 0 < ends[0, 1] == len(ends) - 1 and ends[0, 0] >= ends[1:].max():
        raise source.fault(
            "this may be an edge, or the numbers of vertices and edges. Delete it if it is a header, "
            "and move it down if it is an edge",
            places[0],
        )
    return Edges(int(ends.max()) + 1, ends), places
