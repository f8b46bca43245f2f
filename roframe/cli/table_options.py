"""The options of every command that reads a table."""

import functools
import re
from collections.abc import Callable, Iterable
from typing import Any

import click

from roframe.errors import RoframeError

_OPTIONS: dict[str, tuple[str, dict[str, Any]]] = {
    "drop": ("--drop", {"multiple": True, "metavar": "COLUMN", "help": "Do not learn from this column."}),
    "keep": (
        "--keep",
        {"multiple": True, "metavar": "COLUMN", "help": "Use it though it holds identifiers or dates."},
    ),
    "text": ("--text", {"multiple": True, "metavar": "COLUMN", "help": "Read this column as categories."}),
    "missing": ("--missing", {"multiple": True, "metavar": "TEXT", "help": "One more spelling of a gap."}),
    "encoding": (
        "--encoding",
        {"metavar": "NAME", "help": "The file's encoding, if not UTF-8: cp1252, utf-16."},
    ),
    "separator": (
        "--separator",
        {"metavar": "CHAR", "help": "A character, tab or space. By default it is found."},
    ),
    "decimal": (
        "--decimal",
        {"type": click.Choice([".", ","]), "help": "The decimal mark, where 1.234 is ambiguous."},
    ),
    "header": ("--header/--no-header", {"default": None, "help": "Whether the first row holds names."}),
    "skip_rows": (
        "--skip-rows",
        {"type": click.IntRange(0), "metavar": "N", "help": "Rows above the table."},
    ),
    "drop_rows": (
        "--drop-row",
        {"type": click.IntRange(1), "multiple": True, "metavar": "N", "help": "Leave out this row."},
    ),
    "sheet": ("--sheet", {"metavar": "NAME", "help": "The sheet of a workbook."}),
}


def table_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the reading options to a command, which receives them as one dict, `reading`.

    Put it nearest to the function, and call `read_table(file, **reading)`.
    """

    @functools.wraps(command)
    def gathered(**options: Any) -> Any:
        reading = {name: options.pop(name) for name in _OPTIONS}
        return command(reading=reading, **options)

    for name, (flag, settings) in reversed(_OPTIONS.items()):
        click.option(flag, name, **settings)(gathered)
    return gathered


def range_of(text: str) -> range:
    """What `-k` takes: `15`, or both ends of `2-20` or `2..20`."""
    ends = re.fullmatch(r"(\d{1,9})(?:(?:\.\.|-|:)(\d{1,9}))?", text.replace(" ", ""))
    if not ends or not 1 <= (first := int(ends[1])) <= (last := int(ends[2] or first)):
        raise RoframeError(
            f"-k must be a number from 1 up, or a rising range such as 3-10, got {text!r:.40}."
        )
    return range(first, last + 1)


def show_notes(notes: Iterable[str]) -> None:
    """Tell the user, on standard error, what was left out or decided."""
    for note in notes:
        click.echo(f"Note: {note}", err=True)
