"""TSPLIB files (Reinelt, 1991): a header of keywords, then coordinates or a matrix."""

import itertools
import operator
import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

import roframe as ro
from roframe_problems.formats.source import File, Line, Numbers, Source

MAX_CITIES = 1_000_000
MAX_NUMBER = 1e15  # beyond it, a float cannot tell a length from the next whole one

_AXES = {
    **dict.fromkeys(("EUC_2D", "CEIL_2D", "ATT", "GEO", "MAN_2D", "MAX_2D"), 2),
    **dict.fromkeys(("EUC_3D", "MAN_3D", "MAX_3D"), 3),
}
# Whether a format lists the upper triangle row by row, and whether the diagonal is part of it.
_TRIANGLES = {
    f"{side}{'_DIAG' * diagonal}_{order}": ((side == "UPPER") == (order == "ROW"), diagonal)
    for side in ("UPPER", "LOWER")
    for diagonal in (False, True)
    for order in ("ROW", "COL")
}
_SECTIONS = "NODE_COORD_SECTION", "EDGE_WEIGHT_SECTION", "DISPLAY_DATA_SECTION"
_ENTRIES = "TYPE", "DIMENSION", "EDGE_WEIGHT_TYPE", "EDGE_WEIGHT_FORMAT"
_KEYWORD = re.compile(r"([A-Za-z]\w*)\s*(:?)\s*(.*)")


class Instance(NamedTuple):
    """`points` define the distances unless there is a `matrix`. Then they are for drawing, if given."""

    weight_type: str
    points: ro.Array | None
    matrix: ro.Array | None


def read_tsplib(file: File) -> Instance:
    parts = _Parts(file)
    parts.choice("TYPE", ("TSP", "ATSP"), default="TSP")
    size = parts.dimension()
    weight_type = parts.choice("EDGE_WEIGHT_TYPE", (*_AXES, "EXPLICIT"))
    if weight_type != "EXPLICIT":
        return Instance(weight_type, parts.points("NODE_COORD_SECTION", size, _AXES[weight_type]), None)
    matrix = parts.matrix(size)
    drawn = [name for name in ("DISPLAY_DATA_SECTION", "NODE_COORD_SECTION") if name in parts.sections]
    return Instance(weight_type, parts.points(drawn[0], size, 2) if drawn else None, matrix)


class _Parts(Source):
    """A file split into its keywords and its sections."""

    def __init__(self, file: File) -> None:
        super().__init__(file)
        self.header: dict[str, Line] = {}
        self.sections = {
            name: self.numbers(line for _, line in group)
            for name, group in itertools.groupby(self._section_lines(), operator.itemgetter(0))
        }

    def _section_lines(self) -> Iterator[tuple[str, Line]]:
        """Each line of numbers, with the name of its section. The keywords on the way go into `header`."""
        section = ""
        for number, text in self.lines():
            match = _KEYWORD.fullmatch(text)
            key, colon, value = (match[1].upper(), match[2], match[3]) if match else ("", "", "")
            if key == "EOF":
                return
            if key in self.header:
                raise self.fault(f"{key} appears a second time", number)
            if key in _ENTRIES:
                self.header[key] = number, value
            elif key in _SECTIONS:
                section, self.header[key] = key, (number, "")
                yield section, (number, value)
            elif key.endswith("_SECTION"):
                raise self.fault(f"{key} is not supported; these are: {', '.join(_SECTIONS)}", number)
            elif section and not colon:
                yield section, (number, text)
            elif not key:
                raise self.unexpected("a TSPLIB keyword such as DIMENSION", number)

    def _entry(self, key: str) -> Line:
        if key not in self.header:
            raise self.fault(f"a TSPLIB file needs {key}, and this one has none")
        return self.header[key]

    def choice(self, key: str, allowed: Collection[str], default: str | None = None) -> str:
        if default and key not in self.header:
            return default
        number, value = self._entry(key)
        word = value.upper().split()[0] if value else ""  # a remark may follow
        if word not in allowed:
            raise self.fault(
                f"{key} {value[:30]!r} is not supported; these are: {', '.join(allowed)}", number
            )
        return word

    def dimension(self) -> int:
        number, value = self._entry("DIMENSION")
        sizes, _ = self.numbers([(number, value)], whole=True)
        if len(sizes) != 1 or not 1 <= sizes[0] <= MAX_CITIES:
            raise self.fault(f"DIMENSION must be from 1 to {MAX_CITIES:,}, found {value[:30]!r}", number)
        return int(sizes[0])

    def _values(self, name: str, count: int, what: str) -> Numbers:
        began, _ = self._entry(name)
        values, places = self.sections[name]
        if len(values) > count:
            raise self.fault(f"{name} goes on after the {what} that the header calls for", places[count])
        if len(values) < count:
            raise self.fault(
                f"{name} ends after {len(values):,} of the {count:,} numbers needed for {what}. "
                "The file is cut short, or its header is wrong",
                places[-1] if len(places) else began,
            )
        return Numbers(values, places)

    def _bounded(self, values: ro.Array, places: ro.Array) -> ro.Array:
        for index in np.flatnonzero(np.abs(values) > MAX_NUMBER)[:1]:
            raise self.fault(f"numbers may reach {MAX_NUMBER:g}, found {values[index]:g}", places[index])
        return values

    def points(self, name: str, size: int, axes: int) -> ro.Array:
        if name in self.sections:
            self.rows(self.sections[name], axes + 1, f"a city's number and {axes} coordinates")
        values, places = self._values(name, size * (axes + 1), f"{size:,} cities")
        table, places = self._bounded(values, places).reshape(size, -1), places[:: axes + 1]
        cities, first = table[:, 0], int(table[:, 0].min() != 0)
        wrong = np.ones(size, bool)
        wrong[np.unique(cities, return_index=True)[1]] = False
        wrong |= (cities % 1 != 0) | (cities < first) | (cities >= first + size)
        for index in np.flatnonzero(wrong)[:1]:
            raise self.fault(
                f"cities are numbered {first} to {first + size - 1}, once each, found {cities[index]:.15g}",
                places[index],
            )
        return table[:, 1:]

    def matrix(self, size: int) -> ro.Array:
        layout = self.choice("EDGE_WEIGHT_FORMAT", ("FULL_MATRIX", *_TRIANGLES))
        upper, diagonal = _TRIANGLES.get(layout, (True, True))
        count = size * size if layout == "FULL_MATRIX" else size * (size - 1) // 2 + size * diagonal
        values, places = self._values("EDGE_WEIGHT_SECTION", count, f"{layout} of {size:,} cities")
        if layout == "FULL_MATRIX":
            values[:: size + 1] = 0  # the diagonal holds a filler
            return self._bounded(values, places).reshape(size, size)
        listed = np.tri(size, k=0 if diagonal else -1, dtype=bool)
        matrix = np.zeros((size, size))
        matrix[listed.T if upper else listed] = self._bounded(values, places)
        np.fill_diagonal(matrix, 0)
        return matrix + matrix.T
