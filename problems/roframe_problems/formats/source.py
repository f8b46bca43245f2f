"""An instance file as numbered lines, so that every reader can say where a fault is.

Lines are read one at a time and only their numbers are kept, so memory stays a small multiple of the file.
"""

import io
import itertools
import os
import re
from array import array
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np

import roframe as ro

MAX_BYTES = 500_000_000
_LONG_LINE = 1_000_000  # a whole matrix may stand on one, and a list of its words would be huge

File: TypeAlias = str | os.PathLike[str]
Line: TypeAlias = tuple[int, str]


class Numbers(NamedTuple):
    """Numbers or rows of them, and for each the number of its line."""

    values: ro.Array
    places: ro.Array


class Source:
    def __init__(self, file: File) -> None:
        self.path = Path(file)
        content = io.BytesIO()
        try:
            with self.path.open("rb") as stream:
                size = os.fstat(stream.fileno()).st_size  # a pipe's shows only as it is read
                while size <= MAX_BYTES and content.write(stream.read(2**14)):
                    size = content.tell()
        except OSError as error:
            raise self.fault(f"{error.strerror}") from None
        if size > MAX_BYTES:
            raise self.fault(f"an instance file may have {MAX_BYTES:,} bytes, and this one is larger")
        self._content = content.getvalue()
        if b"\0" in self._content:
            raise self.fault("this is not plain text. Unpack it, or save it as UTF-8")

    def lines(self) -> Iterator[Line]:
        """The lines that hold anything, stripped, each with its number."""
        # Only comments hold anything but ASCII, so a byte that is not UTF-8 harms nothing that is read.
        text = io.TextIOWrapper(io.BytesIO(self._content), "utf-8-sig", errors="replace")
        return (line for line in enumerate(map(str.strip, text), start=1) if line[1])

    def fault(self, cause: str, line: int | None = None) -> ro.RoframeError:
        return ro.RoframeError(f"{self.path}{'' if line is None else f', line {line}'}: {cause}.")

    def unexpected(self, wanted: str, line: int) -> ro.RoframeError:
        found = next(text for number, text in self.lines() if number == line)
        return self.fault(f"expected {wanted}, found {found[:40]!r}", line)

    def numbers(self, lines: Iterable[Line], *, whole: bool = False) -> Numbers:
        """Every word of these lines as a finite number."""
        values: array[Any] = array("q" if whole else "d")
        convert, wanted = (int, "a whole number") if whole else (float, "a number")
        numbered, ends = array("i"), array("i", [0])
        for number, text in lines:
            try:
                values.extend(map(convert, _words(text)))
            except (ValueError, OverflowError):
                word = next(itertools.islice(_words(text), len(values) - ends[-1], None))
                raise self.fault(f"expected {wanted}, found {word[:30]!r}", number) from None
            numbered.append(number)
            ends.append(len(values))
        read = Numbers(np.asarray(values), np.repeat(numbered, np.diff(ends)))
        for index in np.flatnonzero(~np.isfinite(read.values)):
            raise self.fault(f"expected {wanted}, found {values[index]}", read.places[index])
        return read

    def rows(self, numbers: Numbers, width: int, wanted: str) -> Numbers:
        """The numbers in rows, if each of their lines holds `width` of them."""
        values, places = numbers
        begins = np.flatnonzero(np.diff(places, prepend=places.dtype.type(0)))
        for begin in begins[np.diff(begins, append=len(places)) != width]:
            raise self.unexpected(wanted, places[begin])
        return Numbers(values.reshape(-1, width), places[begins])


def _words(text: str) -> Iterable[str]:
    return text.split() if len(text) < _LONG_LINE else (word[0] for word in re.finditer(r"\S+", text))
