"""Graph files: DIMACS, Gset and plain edge lists."""

import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

import roframe as ro
from roframe_problems.formats.records import check_count, first_line, header_counts, table_of
from roframe_problems.formats.source import File, Line, Source
from roframe_problems.sizes import MAX_SIZE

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
    lines = _uncommented(source)
    header = first_line(source, lines, "graph")
    following = list(itertools.islice(lines, 1))
    lines = itertools.chain(following, lines)
    first, second = (_columns(line) for line in (header, *(following or [header])))
    if first[0] in ("p", "e"):
        edges, places = _dimacs(source, header, lines)
    elif not for_coloring or (len(first) == 2 and len(second) == 3 and _NUMBER.match(first[0])):
        edges, places = _gset(source, header, lines)
    elif not following or any(map(_NUMBER.match, first)):
        edges, places = _edge_list(source, itertools.chain([header], lines), weighted=len(first) == 3)
        if len(first) == 2:
            _refuse_a_header(source, edges.ends, header)
    else:
        weighted = len(first) > 2 and "weight" in first[-1]
        if len(second) > 2 and not weighted:  # row numbers would otherwise pass for vertices
            cause = "an edge list has two columns of vertices, and perhaps a third named weight"
            raise source.fault(cause, header[0])
        edges, places = _edge_list(source, lines, weighted=weighted)
    if for_coloring and len(loops := places[edges.ends[:, 0] == edges.ends[:, 1]]):
        raise source.fault("this edge joins a vertex to itself, which no coloring allows", loops[0])
    return edges


def _uncommented(source: Source) -> Iterator[Line]:
    for number, text in source.lines():
        words = text.replace(",", " ").replace(";", " ").replace('"', " ").strip()
        if words and not _COMMENT.match(words):
            yield number, words


def _without_attributes(text: str) -> str:
    """networkx writes an edge's attributes after it, in braces."""
    return text.partition("{")[0] or text


def _columns(line: Line) -> list[str]:
    return _without_attributes(line[1]).lower().split(maxsplit=8)


def _vertices(source: Source, ends: ro.Array, places: ro.Array, first: int, last: int) -> ro.Array:
    wrong = (ends < first) | (ends > last) | (ends % 1 != 0)
    if wrong.any():
        row, column = np.argwhere(wrong)[0]
        cause = f"vertices are numbered from {first} to {last:,}, found {ends[row, column]:.15g}"
        raise source.fault(cause, places[row])
    return ends.astype(np.int64) - first


def _dimacs_edges(source: Source, lines: Iterator[Line]) -> Iterator[Line]:
    for number, text in lines:
        if text[0] in "eE" and len(text) > 1:
            yield number, text[1:]
        elif text[:2].lower().rstrip() != "n":  # the weight of a vertex
            raise source.unexpected("`e VERTEX VERTEX`", number)


def _dimacs(source: Source, header: Line, lines: Iterator[Line]) -> tuple[Edges, ro.Array]:
    size, count = header_counts(source, header, "p edge VERTICES EDGES", r"p\s+(?:edges?|col)\s")
    table, places = table_of(source, _dimacs_edges(source, lines), "e VERTEX VERTEX", 2)
    ends = _vertices(source, table, places, 1, size)
    # Some files list each edge in both directions, and their headers count it once or twice.
    if not (len(ends) == 2 * count and len(np.unique(np.sort(ends) @ [size, 1])) == count):
        check_count(source, "edges", count, places, header)
    return Edges(size, ends), places


def _gset(source: Source, header: Line, lines: Iterator[Line]) -> tuple[Edges, ro.Array]:
    size, count = header_counts(source, header, "VERTICES EDGES")
    table, places = table_of(source, lines, "VERTEX VERTEX WEIGHT", 3)
    check_count(source, "edges", count, places, header)
    return Edges(size, _vertices(source, table[:, :2], places, 1, size), table[:, 2]), places


def _edge_list(source: Source, lines: Iterator[Line], *, weighted: bool) -> tuple[Edges, ro.Array]:
    bare = ((number, _without_attributes(text)) for number, text in lines)
    table, places = table_of(source, bare, "VERTEX VERTEX" + " WEIGHT" * weighted, 2 + weighted)
    ends = _vertices(source, table[:, :2], places, 0, MAX_SIZE - 1)
    return Edges(int(ends.max()) + 1, ends), places


def _refuse_a_header(source: Source, ends: ro.Array, first: Line) -> None:
    if 0 < ends[0, 1] == len(ends) - 1 and ends[0, 0] >= ends[1:].max():
        raise source.fault(
            "this may be an edge, or the numbers of vertices and edges. Delete it if it is a header, "
            "and move it down if it is an edge",
            first[0],
        )
