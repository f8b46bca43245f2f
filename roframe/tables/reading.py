"""Reads a table as people save it, or says which option settles what is ambiguous."""

import io
import os
import re
import warnings
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from roframe.errors import RoframeError
from roframe.options import checked, whole
from roframe.tables.columns import Column, decimal_mark
from roframe.tables.layout import SPACE, Layout, find_layout
from roframe.tables.margins import ends_in_sums, subtotals, without_footer
from roframe.tables.names import counted, find_names, in_file, listed, unique_names
from roframe.tables.numerals import number
from roframe.tables.sources import load
from roframe.tables.table import Table

MAX_CELLS = 100_000_000


def read_table(
    file: str | os.PathLike[str],
    *,
    encoding: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    skip_rows: int | None = None,
    drop_rows: Iterable[int] = (),
    missing: Iterable[str] = (),
    text: Iterable[str] = (),
    drop: Iterable[str] = (),
    keep: Iterable[str] = (),
    sheet: str | None = None,
) -> Table:
    """Read delimited or whitespace-separated text, gzipped or not, or an .xlsx workbook.

    The keywords are those that `roframe.cli.table_options` gives a command. Rows count from 1, as a
    spreadsheet shows them. A column is named by its header, in any letter case, or by its position.

    Args:
        encoding: By default UTF-8.
        separator: One character, "tab" or "space". By default it is found.
        decimal: "." or ",", for columns such as 1.234 that have a reading under each.
        header: Whether the first row holds names. By default it is found.
        skip_rows: Rows above the table. By default title lines are found.
        drop_rows: Rows to leave out, such as a row of units.
        missing: Further spellings of a gap.
        text: Columns that hold categories, whatever they look like.
        drop: Columns that are not to be learned from.
        keep: Columns to learn from though they hold dates or look like identifiers.
        sheet: The sheet of a workbook. By default the first that holds a table.
    """
    path = Path(file)
    notes: list[str] = []
    decimal = checked("decimal", decimal, Literal[".", ","]) if decimal is not None else None
    skip_rows = None if skip_rows is None else whole("skip_rows", skip_rows, 0)
    ignored = {whole("drop_rows", row, 1) for row in drop_rows}
    gaps = {each.strip() for each in ([missing] if isinstance(missing, str) else missing)}
    with in_file(path):
        source = load(path, encoding, sheet, notes)
        if source.workbook:
            separator = ","
        layout = find_layout(source.text, separator, header, skip_rows, ignored, notes)
        body = source.text[layout.first.start :].encode(errors="replace")
        del source
        mark = _usual_mark(layout)
        cells = _cells(body, layout, mark, ignored, notes)
        names = unique_names([*(layout.header or ()), *[""] * layout.width][: layout.width])
        dropped, kept, worded = (find_names(given, names) for given in (drop, keep, text))
        verbatim = {*dropped, *worded}
        # pandas has read most columns already. The others are looked at as they were typed.
        suspect = _may_hold_codes(body, layout.separator)
        doubtful = [
            i
            for i, name in enumerate(names)
            if name in worded or not _plain(cells[i], layout.cells(i), mark, decimal == mark, suspect)
        ]
        typed = _parsed(body, layout, dtype=object, na_filter=False, usecols=doubtful) if doubtful else {}
        columns = [Column(names[i], typed[i].loc[cells.index].fillna(""), gaps) for i in doubtful]
        plain = cells.drop(columns=doubtful).rename(columns=dict(enumerate(names)))
        if codes := [value for each in gaps if (value := number(each, ".")) is not None]:
            plain = plain.mask(plain.isin(codes))
        values = _values(columns, plain, mark, verbatim, decimal, layout.separator, notes)
        frame = _trimmed(pd.concat([plain, values], axis=1)[names], worded, notes)
    return Table(path, frame, layout.header is not None, notes, dropped, kept, worded)


def _parsed(body: bytes, layout: Layout, **options: Any) -> pd.DataFrame:
    """The rows below the header, indexed by their numbers in the file."""
    if body.count(b"\n") * layout.width > MAX_CELLS:
        raise RoframeError(f"a table may have {MAX_CELLS:,} cells, and this one has more.")
    try:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            frame = pd.read_csv(
                io.BytesIO(body),
                sep=r"\s+" if layout.separator == SPACE else layout.separator,
                names=range(layout.width),
                index_col=False,
                skipinitialspace=True,
                skip_blank_lines=False,
                keep_default_na=False,
                **options,
            )
    except pd.errors.ParserError as error:
        if found := re.search(r"in line (\d+), saw (\d+)", str(error)):
            raise _too_long(int(found[1]) + layout.first.row - 1, layout.width) from None
        if found := re.search(r"EOF inside string starting at row (\d+)", str(error)):
            raise RoframeError(
                f"a quote in row {int(found[1]) + layout.first.row} is never closed."
            ) from None
        raise RoframeError(str(error)) from None
    return frame.set_axis(frame.index + layout.first.row)


def _too_long(row: int, width: int) -> RoframeError:
    return RoframeError(
        f"row {row} has more cells than the {width} of the first. "
        "Put quotes around a cell that holds the separator, or name the right --separator"
    )


def _usual_mark(layout: Layout) -> str:
    """The decimal mark that pandas is to try. A column that has the other is read cell by cell."""
    cells = [cell for record in layout.sample[:20] for cell in record.cells[:100]]
    points, commas = (sum(number(cell, mark) is not None for cell in cells) for mark in ".,")
    return "," if commas > points else "."


def _cells(body: bytes, layout: Layout, mark: str, ignored: set[int], notes: list[str]) -> pd.DataFrame:
    """The rows of data, as far as pandas understands them."""
    cells = _parsed(body, layout, na_values=[""], decimal=mark)
    cells = cells[~cells.index.isin(ignored)]
    empty = cells.isna()
    for i in cells.select_dtypes(exclude=["number", "bool"]):
        empty[i] |= cells[i].astype(str).str.isspace()
    if (blank := empty.all(axis=1)).any():
        notes.append(f"Skipped {counted(blank.sum(), 'empty row')}.")
    cells = without_footer(cells[~blank], notes)
    empty = empty.loc[cells.index]
    named = len(layout.header or layout.first.cells)
    if (long := ~empty.iloc[:, named:].all(axis=1)).any():
        raise _too_long(long.idxmax(), named)
    if layout.separator == SPACE and (short := empty[named - 1]).any():
        raise RoframeError(
            f"row {short.idxmax()} has fewer than {named} cells, and spaces do not show which is missing. "
            "Write NA in the gap, or name the right --separator"
        )
    return cells


def _may_hold_codes(body: bytes, separator: str) -> bool:
    """Whether any cell is a whole number with a leading zero, which pandas drops."""
    edge = re.escape(separator) + r'\s"'
    return bool(re.search(rf"0(?<![^{edge}]0)\d+(?![^{edge}])".encode(), body))


def _plain(cells: pd.Series, first_typed: list[str], mark: str, settled: bool, suspect: bool) -> bool:
    """Whether pandas read the column as numbers, and it has no other reading."""
    if cells.dtype.kind not in "if":
        return False
    sizes = np.abs(cells.dropna().to_numpy(float))
    marked = [cell for cell in first_typed if mark in cell]
    if not sizes.max(initial=0) < 1e15:
        return False
    if not (marked or (sizes % 1).any()):
        return not suspect
    return settled or any(number(cell, "," if mark == "." else ".") is None for cell in marked)


def _values(
    columns: list[Column],
    plain: pd.DataFrame,
    plain_mark: str,
    verbatim: Collection[str],
    decimal: str | None,
    separator: str,
    notes: list[str],
) -> pd.DataFrame:
    for column in columns:
        if column.name not in verbatim:
            column.parse(notes)
    seen = {
        mark
        for column in columns
        if not column.ambiguous and any(column.marked())
        for mark in column.readings
    }
    if any(column.ambiguous for column in columns) and (plain.select_dtypes(float) % 1 > 0).any(axis=None):
        seen.add(plain_mark)
    values = {}
    for column in columns:
        if column.ambiguous:
            values[column.name] = column.numbers(decimal or decimal_mark(column, seen, separator))
        elif column.readings:
            values[column.name] = column.numbers(next(iter(column.readings)))
        else:
            values[column.name] = column.text(None if column.name in verbatim else notes)
    return pd.DataFrame(values, plain.index)


def _trimmed(frame: pd.DataFrame, worded: list[str], notes: list[str]) -> pd.DataFrame:
    empty = list(frame.columns[frame.isna().all()])
    if len(empty) == frame.shape[1]:
        raise RoframeError("it holds no values.")
    if empty:
        notes.append(f"Left out {counted(len(empty), 'empty column')}: {listed(empty)}.")
    gaps = frame.isna().all(axis=1)
    if gaps.any():
        notes.append(f"Skipped {counted(gaps.sum(), 'row')} of nothing but gaps.")
    frame = frame[~gaps].drop(columns=empty).copy()
    if (partial := subtotals(frame.drop(columns=worded, errors="ignore"))).any():
        notes.append(
            f"Left out {counted(partial.sum(), 'row')} of subtotals, from row {frame.index[partial][0]} on. "
            "--text with the column of their labels keeps them."
        )
        frame = frame[~partial]
    if ends_in_sums(frame):
        notes.append(f"Left out row {frame.index[-1]}, which holds the totals.")
        return frame.iloc[:-1]
    return frame
