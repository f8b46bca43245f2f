"""What several formats share: a header that states counts, and a record on each line below it."""

import re
from collections.abc import Iterable, Iterator

import roframe as ro
from roframe_problems.formats.source import Line, Numbers, Source
from roframe_problems.sizes import MAX_SIZE


def first_line(source: Source, lines: Iterator[Line], content: str) -> Line:
    for line in lines:
        return line
    raise source.fault(f"it holds no {content}")


def header_counts(source: Source, line: Line, form: str, opening: str = "") -> tuple[int, int]:
    """The size of the instance and its number of records, which follow the pattern `opening`."""
    number, text = line
    if not (match := re.fullmatch(opening + r"\s*(\d{1,30})\s+(\d{1,30})", text, re.IGNORECASE)):
        raise source.unexpected(f"`{form}`", number)
    check_size(source, form.split()[-2].lower(), int(match[1]), number)
    return int(match[1]), int(match[2])


def check_size(source: Source, things: str, size: float, line: int, most: int = MAX_SIZE) -> None:
    if not 1 <= size <= most or size % 1:
        raise source.fault(f"there may be 1 to {most:,} {things}, and the header says {size:,.15g}", line)


def check_count(source: Source, things: str, promised: int, places: ro.Array, header: Line) -> None:
    """`places` holds the line of each record."""
    if len(places) < promised:
        cause = f"the file ends after {len(places):,} of the {promised:,} {things} that its header promises"
        raise source.fault(f"{cause}. It may have been cut short", places[-1] if len(places) else header[0])
    if len(places) > promised:
        cause = f"the header promises {promised:,} {things}, and the file holds {len(places):,}"
        raise source.fault(cause, places[promised])


def table_of(source: Source, lines: Iterable[Line], form: str, width: int) -> Numbers:
    return source.rows(source.numbers(lines), width, f"`{form}`")
