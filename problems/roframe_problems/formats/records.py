"""What several formats share: a header that states counts, and a record on each line below it."""

import contextlib
import re

import numpy as np

import roframe as ro
from roframe_problems.formats.source import Line, Source
from roframe_problems.sizes import MAX_SIZE


def header_counts(source: Source, line: Line, form: str, opening: str = "") -> tuple[int, int]:
    """The size of the instance and its number of records, which follow the pattern `opening`."""
    number, text = line
    if not (match := re.fullmatch(opening + r"\s*(\d{1,30})\s+(\d{1,30})", text, re.IGNORECASE)):
        raise source.fault(f"expected `{form}`, found {text[:30]!r}", number)
    check_size(source, form.split()[-2].lower(), int(match[1]), number)
    return int(match[1]), int(match[2])


def check_size(source: Source, things: str, size: float, line: int, most: int = MAX_SIZE) -> None:
    if not 1 <= size <= most or size % 1:
        raise source.fault(f"there may be 1 to {most:,} {things}, and the header says {size:,.15g}", line)


def check_count(source: Source, things: str, promised: int, places: ro.Array, last_line: int) -> None:
    """`places` holds the line of each record."""
    if len(places) < promised:
        cause = f"the file ends after {len(places):,} of the {promised:,} {things} that its header promises"
        raise source.fault(f"{cause}. It may have been cut short", last_line)
    if len(places) > promised:
        cause = f"the header promises {promised:,} {things}, and the file holds {len(places):,}"
        raise source.fault(cause, places[promised])


def table_of(source: Source, lines: list[Line], form: str, width: int) -> tuple[ro.Array, ro.Array]:
    """A row of `width` numbers for each line, and the number of that line."""
    # numpy reads a sound table several times quicker, but only the way below can name a faulty line.
    if lines and lines[0][1].strip():
        with contextlib.suppress(ValueError):
            table = np.loadtxt([text for _, text in lines], comments=None, ndmin=2)
            if table.shape == (len(lines), width) and np.isfinite(table).all():
                return table, np.array([number for number, _ in lines])
    for number, text in lines:
        if len(text.split()) != width:
            raise source.fault(f"expected `{form}`, found {text.strip()[:30]!r}", number)
    values, places = source.numbers(lines, np.float64)
    return values.reshape(-1, width), places[::width]
