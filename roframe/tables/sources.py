"""From a file to delimited text: unpacks gzip, decodes, and spells out a workbook's sheet."""

import csv
import datetime
import gzip
import io
import warnings
import zipfile
import zlib
from pathlib import Path
from typing import Any, NamedTuple

from roframe.errors import RoframeError
from roframe.tables.names import find_name

MAX_BYTES = 500_000_000
MAX_SHEET_CELLS = 20_000_000
SHEET_ROWS, SHEET_COLUMNS = 2**20, 2**14
_DATES = {*range(27, 37), *range(50, 59), *range(71, 82)}  # Asian formats, which openpyxl takes for numbers


class Source(NamedTuple):
    text: str
    workbook: bool = False


def load(path: Path, encoding: str | None, sheet: str | None, notes: list[str]) -> Source:
    content = _content(path)
    if content.startswith(b"PK\3\4"):
        return Source(_sheet_text(content, sheet, notes), workbook=True)
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise RoframeError("this is an old or locked Excel workbook. Save it as .xlsx or .csv.")
    if sheet is not None:
        raise RoframeError("--sheet is for an .xlsx workbook, and this is a text file.")
    return Source(_decoded(content, encoding).replace("\r\n", "\n").replace("\r", "\n"))


def _content(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            stream: Any = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
            content: bytes = stream.read(MAX_BYTES + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise RoframeError(f"the gzip data is damaged ({error}).") from None
    except OSError as error:
        raise RoframeError(f"{error.strerror}.") from None
    _check_size(len(content))
    return content


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise RoframeError(f"a table may have {MAX_BYTES:,} bytes once unpacked, and this one is larger.")


def _decoded(content: bytes, encoding: str | None) -> str:
    try:
        text = content.decode(encoding or "utf-8")
    except LookupError:
        raise RoframeError(f"there is no encoding {encoding!r}. Usual ones: cp1252, utf-16.") from None
    except UnicodeError as error:
        at = getattr(error, "start", 0)
        line = content.count(b"\n", 0, at) + 1
        raise RoframeError(
            f"the byte 0x{content[at]:02X} in line {line} is not {encoding or 'UTF-8'} text. "
            "Name the encoding: most likely --encoding cp1252, or for Unicode text --encoding utf-16"
        ) from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise RoframeError(
            f"line {line} holds a NUL character. "
            "Remove it or, if the file is UTF-16, pass --encoding utf-16-le"
        )
    return text.removeprefix("\ufeff")


def _sheet_text(content: bytes, sheet: str | None, notes: list[str]) -> str:
    import openpyxl

    try:
        _check_size(sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(content)).infolist()))
        with warnings.catch_warnings(action="ignore"):  # about styles and other parts that are not read
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            book._date_formats |= {i for i, each in enumerate(book._cell_styles) if each.numFmtId in _DATES}
            names = [each.title for each in book.worksheets if each.sheet_state == "visible" or sheet]
            tables = (each for each in names if _holds_table(book[each]))
            name = next(tables, names[0]) if sheet is None else find_name(sheet, names, "sheet")
            if sheet is None and len(names) > 1:
                notes.append(f"Read the sheet {name!r}, one of {len(names)}. --sheet names another.")
            return _as_csv(book[name])
    except RoframeError:
        raise
    except Exception as error:  # openpyxl lets through whatever its parsers raise
        raise RoframeError(f"this is not a readable .xlsx workbook ({error}).") from None


def _as_csv(sheet: Any) -> str:
    sheet.reset_dimensions()  # some programs record a wrong size, which would cut rows off
    text, cells = io.StringIO(), 0
    writer = csv.writer(text, lineterminator="\n")
    for number, row in enumerate(sheet.iter_rows(values_only=True), start=1):
        if number > SHEET_ROWS:
            raise RoframeError(f"a sheet may have {SHEET_ROWS:,} rows, and this one has more.")
        if (cells := cells + len(row)) > MAX_SHEET_CELLS:
            raise RoframeError(f"a sheet may have {MAX_SHEET_CELLS:,} cells. Save this one as .csv.")
        writer.writerow(map(_spelt, row))
    return text.getvalue()


def _spelt(cell: Any) -> Any:
    """A true number gets a spelling with one reading. Only text such as 1.234 stays ambiguous."""
    if isinstance(cell, float) and repr(cell)[-4:-3] == "." and "e" not in repr(cell):
        return f"{cell!r}0"
    if isinstance(cell, datetime.datetime) and cell.time() == datetime.time():
        return cell.date()
    return str(cell).upper() if isinstance(cell, bool) else cell


def _holds_table(sheet: Any) -> bool:
    """Whether it has three rows of two cells near its top, as a cover sheet has not."""
    sheet.reset_dimensions()
    rows = sheet.iter_rows(max_row=100, values_only=True)
    return sum(len(row) - row.count(None) > 1 for row in rows) > 2
