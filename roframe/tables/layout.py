"""Finds a table in its text: the separator, the title lines and the header."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from roframe.errors import RoframeError
from roframe.tables.dates import is_date
from roframe.tables.names import counted
from roframe.tables.numerals import is_gap, is_number

SPACE = " "
MAX_COLUMNS = 100_000
_SEPARATORS = "\t", ";", "|", ",", SPACE
_NAMED = {"tab": "\t", "\\t": "\t", "space": SPACE, "whitespace": SPACE, "comma": ",", "semicolon": ";"}
_SAMPLE_ROWS = 100
_SAMPLE_COLUMNS = 60
_MAX_BLANK_ROWS = 10_000


class Record(NamedTuple):
    row: int  # counted from 1, as a spreadsheet shows it
    start: int  # in the text
    cells: list[str]
    comment: bool

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


class Layout(NamedTuple):
    separator: str
    header: list[str] | None
    first: Record
    width: int
    sample: list[Record]

    def cells(self, column: int) -> list[str]:
        """The first cells of a column."""
        return _cells_in(column, self.sample)


def _cells_in(column: int, records: list[Record]) -> list[str]:
    return [record.cells[column] for record in records if column < len(record.cells)]


def find_layout(
    text: str,
    separator: str | None,
    header: bool | None,
    skip: int | None,
    ignored: set[int],
    notes: list[str],
) -> Layout:
    if declared := re.match(r'"?sep=(.)"?\n', text, re.IGNORECASE):
        separator, ignored = separator or declared[1], {1, *ignored}
    separator = _likeliest(text, skip or 0) if separator is None else _NAMED.get(separator.lower(), separator)
    if len(separator) != 1 or not separator.isascii() or separator in '"\n\r':
        raise RoframeError(f"--separator must be one character, tab or space, got {separator!r}.")
    records = [record for record in _records(text, separator, skip or 0) if record.row not in ignored]
    if not records:
        long = text.count("\n") > (skip or 0) + _MAX_BLANK_ROWS
        raise RoframeError(f"it begins with {_MAX_BLANK_ROWS:,} empty rows." if long else "it holds no rows.")
    if max(len(record.cells) for record in records) > MAX_COLUMNS:
        raise RoframeError(f"a table may have {MAX_COLUMNS:,} columns, and this one has more.")
    top, has_header = _Head(records).start(header, settled=skip is not None)
    if top:
        notes.append(f"Skipped {counted(top, 'title line')} above the table.")
    if header is None and not has_header:
        notes.append("The first row looks like data, so the columns are numbered. --header says otherwise.")
    body = records[top + has_header :]
    if not body:
        raise RoframeError("it holds a header, and no rows below it.")
    names = records[top].cells if has_header else None
    width = max(len(record.cells) for record in records[top:])
    # R quotes its row names, and gives them no cell in the header.
    if names and text[body[0].start] == '"' and all(len(each.cells) == len(names) + 1 for each in body):
        named_rows = len({each.cells[0] for each in body}) == len(body) and any(e.cells[-1] for e in body)
        names = ["", *names] if named_rows and text[records[top].start] == '"' else names
    return Layout(separator, names, body[0], width, body)


def _records(text: str, separator: str, skip: int) -> list[Record]:
    """The first rows that hold anything."""
    ends = [0]

    def lines() -> Iterator[str]:
        for line in re.finditer(r".*\n|.+", text):
            ends.append(line.end())
            yield line[0].strip().replace("\t", " ") + "\n" if separator == SPACE else line[0]

    records: list[Record] = []
    start = 0
    try:
        for row, cells in enumerate(csv.reader(lines(), delimiter=separator, skipinitialspace=True), start=1):
            comment = text.startswith("# ", start) and all(record.comment for record in records)
            if comment:
                cells = cells[1:] if separator == SPACE else [cells[0][1:], *cells[1:]]
            record = Record(row, start, [cell.strip() for cell in cells], comment)
            if row > skip and record.filled:
                records.append(record)
            start = ends.pop()
            if (
                len(records) == _SAMPLE_ROWS
                or (len(records) > 20 and start > 1_000_000)
                or row > skip + _MAX_BLANK_ROWS
            ):
                break
    except csv.Error:
        line = text.count("\n", 0, start) + 1
        raise RoframeError(
            f"line {line} has a quote that is never closed, "
            f"or a cell of over {csv.field_size_limit():,} letters."
        ) from None
    return records


def _likeliest(text: str, skip: int) -> str:
    """Of the separators that split most rows, the one that leaves the most numbers whole."""
    ranks: dict[str, tuple[float, float]] = {}
    for separator in _SEPARATORS:
        try:
            records = _records(text, separator, skip) if separator in text else []
        except RoframeError:
            continue
        lower = records[len(records) // 2 :]
        if 2 * sum(len(record.cells) > 1 for record in lower) <= len(lower):
            continue
        cells = [cell for record in lower for cell in record.cells[:_SAMPLE_COLUMNS] if not is_gap(cell)]
        numbers = sum(map(is_number, cells)) / max(len(cells), 1)
        even = max(Counter(len(record.cells) for record in records).values()) / len(records)
        if separator != SPACE:
            ranks[separator] = numbers, even
        elif numbers == 1 or all(even > rank[1] for rank in ranks.values()):  # text has spaces too
            ranks[separator] = numbers, 0
    return max(ranks, key=ranks.__getitem__, default=",")


class _Head:
    """The first rows of a file. The lower half of them shows what a row of data looks like."""

    def __init__(self, records: list[Record]) -> None:
        self.records = records
        lower = records[len(records) // 2 :]
        self.usual = Counter(record.filled for record in lower).most_common(1)[0][0]
        self.numeric = []
        for column in range(min(max(len(record.cells) for record in lower), _SAMPLE_COLUMNS)):
            cells = [cell for cell in _cells_in(column, lower) if not is_gap(cell)]
            if 2 * sum(map(is_number, cells)) > len(cells):
                self.numeric.append(column)

    def _wide(self, record: Record) -> bool:
        return record.filled >= max(min(2, self.usual), self.usual / 2)

    def _wordy(self, record: Record) -> bool:
        """Whether it has more words than numbers where the rows below have numbers."""
        cells = [record.cells[column] for column in self.numeric if column < len(record.cells)]
        cells = [cell for cell in cells if not is_gap(cell)]
        return 2 * sum(map(is_number, cells)) < len(cells)

    def start(self, header: bool | None, settled: bool) -> tuple[int, bool]:
        """The number of title lines, and whether a header follows them."""
        top = 0 if settled else self._titles()
        if header is not None:
            return top, header
        first = self.records[top]
        if self._wordy(first) or not self._is_data(first, self.records[top + 1 :]):
            return top, True
        if top and not all(record.comment or "```" in record.cells[0] for record in self.records[:top]):
            raise RoframeError(
                f"row {self.records[top - 1].row} is narrower than the rows below, and no header follows it. "
                f"If it is a title, pass --skip-rows {first.row - 1}. "
                "If it is the header, name the --separator"
            )
        return top, False

    def _titles(self) -> int:
        records = self.records
        if not self.numeric:
            # A header may leave a column of row names unnamed.
            return next(
                i for i, each in enumerate(records) if each.filled + (not each.cells[0]) >= self.usual
            )
        data = next(
            (i for i, each in enumerate(records) if each.filled >= self.usual and not self._wordy(each)),
            len(records),
        )
        headers = [i for i in range(data) if self._wordy(records[i]) and self._wide(records[i])]
        if not headers:
            full = len(records[min(data, len(records) - 1)].cells)
            fitting = (i for i, each in enumerate(records) if self._wide(each) or self._names(each, full))
            return next(fitting, 0)
        # What stands above a blank row, or is narrower than the header, describes the export.
        top = headers[-1]
        above = records[top - 1]
        if top - 1 in headers and above.row + 1 == records[top].row and not above.comment:
            if above.filled < min(records[top].filled, self.usual):
                return top
            raise RoframeError(
                f"rows {above.row} and {above.row + 1} both look like a header "
                f"({', '.join(above.cells)[:60]!r} and {', '.join(records[top].cells)[:60]!r}). "
                f"Pass --drop-row {above.row + 1} if the names are in the first, "
                f"or --skip-rows {above.row} if they are in the second."
            )
        return top

    def _names(self, record: Record, width: int) -> bool:
        return len(record.cells) == width and not record.cells[0]

    def _is_data(self, first: Record, rest: list[Record]) -> bool:
        """Whether a first row with no words above numbers is data. It may be names such as years."""
        cells = first.cells[:_SAMPLE_COLUMNS]
        words = {i: cell for i, cell in enumerate(cells) if not (is_gap(cell) or is_number(cell))}
        new = [cell for i, cell in words.items() if cell not in _cells_in(i, rest) and not is_date(cell)]
        if not any(map(is_number, cells)) or not self.numeric:
            return 2 * len(new) < len(words) or not words
        whole = [int(cell) for cell in cells if cell.isdecimal() and len(cell) < 10]
        counting = len(whole) >= max(2, len(self.numeric)) and whole == list(
            range(whole[0], whole[0] + len(whole))
        )
        below = (cell for i in self.numeric for cell in _cells_in(i, rest))
        if 2 * len(new) > len(words) or (counting and (len(whole) > 3 or not all(map(str.isdecimal, below)))):
            raise RoframeError(
                f"row {first.row} ({', '.join(cells)[:60]!r}) could be names or data. "
                "Pass --header or --no-header"
            )
        return True
