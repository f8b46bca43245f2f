"""An instance file as numbered lines, so that every reader can say where a fault is."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

import roframe as ro

MAX_BYTES = 500_000_000

File: TypeAlias = str | os.PathLike[str]
Line: TypeAlias = tuple[int, str]


class Source:
    def __init__(self, file: File) -> None:
        self.path = Path(file)
        try:
            with self.path.open("rb") as stream:
                content = stream.read(min(os.fstat(stream.fileno()).st_size or MAX_BYTES, MAX_BYTES) + 1)
        except OSError as error:
            raise self.fault(f"{error.strerror}") from None
        if len(content) > MAX_BYTES:
            raise self.fault(f"an instance file may have {MAX_BYTES:,} bytes, and this one is larger")
        # Only comments hold anything but ASCII, so a byte that is not UTF-8 harms nothing that is read.
        self.text = content.decode("utf-8-sig", errors="replace")
        if "\0" in self.text:
            raise self.fault("this is not plain text. Unpack it, or save it as UTF-8")

    def lines(self) -> Iterator[Line]:
        """The lines that hold anything, stripped, each with its number."""
        numbered = enumerate(map(str.strip, self.text.splitlines()), start=1)
        return (line for line in numbered if line[1])

    def fault(self, cause: str, line: int | None = None) -> ro.RoframeError:
        return ro.RoframeError(f"{self.path}{'' if line is None else f', line {line}'}: {cause}.")

    def numbers(self, lines: Iterable[Line], dtype: Any = np.float64) -> tuple[ro.Array, ro.Array]:
        """Every word of these lines as a finite number, and for each the number of its line."""
        rows = [(number, text.split()) for number, text in lines]
        words = [word for _, row in rows for word in row]
        places = np.repeat([number for number, _ in rows], [len(row) for _, row in rows]).astype(np.int64)
        if (values := _finite(words, dtype)) is not None:
            return values, places
        index = next(index for index, word in enumerate(words) if _finite([word], dtype) is None)
        wanted = "a whole number" if np.dtype(dtype).kind == "i" else "a number"
        raise self.fault(f"expected {wanted}, found {words[index][:30]!r}", places[index])


def _finite(words: list[str], dtype: Any) -> ro.Array | None:
    try:
        values = np.array(words, dtype)
    except (ValueError, OverflowError):
        return None
    return values if np.isfinite(values).all() else None
