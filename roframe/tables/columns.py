"""Decides what a column of text holds: numbers, with which decimal mark, or categories."""

import itertools
import re
import shlex
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd

from roframe.arrays import Array
from roframe.errors import RoframeError
from roframe.tables.names import tidy
from roframe.tables.numerals import currencies, is_gap, number

_FEW_VALUES = 12
_CODE = re.compile(r"0\d+|\d{16,}")
"""Digits that a number would not keep: a postcode's leading zero, or more than a float holds."""


class Column:
    """The cells of one column. Each distinct spelling is parsed once.

    Attributes:
        readings: For each decimal mark under which all cells are numbers, the values of the spellings.
    """

    def __init__(self, name: str, cells: pd.Series, missing: Collection[str]) -> None:
        self.name, self.rows, self.missing = name, cells.index, missing
        self.codes, spellings = pd.factorize(cells)
        self.spellings: list[str] = [spelling.strip() for spelling in spellings]
        self.readings: dict[str, Array] = {}

    def parse(self, notes: list[str]) -> None:
        """Find the readings. A column of numbers with a stray word is refused."""
        gaps = np.array([each in self.missing or is_gap(each) for each in self.spellings])
        given = list(itertools.compress(self.spellings, ~gaps))
        if all(map(str.isdecimal, given)) and any(map(_CODE.fullmatch, given)):
            notes.append(f"Read {self.name!r} as text, since its digits are codes.")
            return
        if not given and any(each.isalpha() and not is_gap(each, False) for each in self.spellings):
            return
        marks = ".," if any("," in each or "." in each for each in given) else "."
        for mark in marks:
            numbers = itertools.takewhile(
                lambda value: value is not None, map(number, given, itertools.repeat(mark))
            )
            if len(found := list(numbers)) == len(given):
                self.readings[mark] = np.full(len(self.spellings), np.nan)
                self.readings[mark][~gaps] = found
        if self.readings and len(signs := currencies(given)) > 1:
            raise RoframeError(
                f"the column {self.name!r} mixes {' and '.join(sorted(signs))}. Convert them to one."
            )
        if not self.readings:
            self._refuse_strays([{each: number(each, mark) for each in given} for mark in marks], notes)

    def _refuse_strays(self, parsed: list[dict[str, float | None]], notes: list[str]) -> None:
        counts: Counter[str] = Counter()
        for spelling, count in zip(self.spellings, np.bincount(self.codes).tolist(), strict=True):
            counts[spelling] += count
        values = max(
            parsed, key=lambda values: sum(counts[each] for each in values if values[each] is not None)
        )
        strays = [each for each in values if values[each] is None]
        words = [each for each in strays if all(other[each] is None for other in parsed)]
        total = sum(counts[each] for each in values)
        if 2 * sum(counts[each] for each in words) > total:
            return
        if words and len(values) <= min(_FEW_VALUES, total / 4):
            notes.append(
                f"Read {self.name!r} as categories, since it holds {words[0][:30]!r} among a few numbers."
            )
            return
        stray = (words or strays)[0]
        if not words:
            raise RoframeError(
                f"{self.place(stray)}, whose decimal mark differs from the rest. Use one mark."
            )
        raise RoframeError(
            f"{self.place(stray)} among numbers. Pass --missing {shlex.quote(stray[:40])} if that is a gap, "
            f"or --text {shlex.quote(self.name)} if the column holds categories."
        )

    def place(self, spelling: str) -> str:
        row = self.rows[np.argmax(self.codes == self.spellings.index(spelling))]
        return f"the column {self.name!r} has {spelling[:40]!r} in row {row}"

    def marked(self) -> Iterator[str]:
        """The spellings that hold a point or a comma."""
        return (each for each in self.spellings if ("." in each or "," in each) and not is_gap(each))

    @property
    def ambiguous(self) -> bool:
        """Whether every mark could be decimal or could group thousands, as in 1.234."""
        return len(self.readings) == 2

    @property
    def looks_grouped(self) -> bool:
        """Whoever writes 30 without decimals does not write 1.2 as 1.200."""
        return any(each.endswith("0") for each in self.marked()) and any(map(str.isdecimal, self.spellings))

    def numbers(self, mark: str) -> pd.Series:
        return pd.Series(self.readings[mark][self.codes], self.rows)

    def text(self, notes: list[str] | None = None) -> pd.Series:
        """The cells as text. With `notes`, the spellings of one word become one."""
        words = [
            None if each in self.missing or is_gap(each, False) else tidy(each) for each in self.spellings
        ]
        if notes is not None:
            first: dict[str, str] = {}
            merged = [word and first.setdefault(_folded(word), word) for word in words]
            if merged != words:
                notes.append(f"Took words of {self.name!r} as one that differ only in case or a last period.")
            words = merged
        return pd.Series(np.array(words, object)[self.codes], self.rows, dtype=object)


def _folded(word: str) -> str:
    """Without letter case, full-width forms and a last period. Short codes such as Aa differ on purpose."""
    folded = unicodedata.normalize("NFKC", word).casefold().removesuffix(".")
    return folded if len(folded) > 2 or folded == "no" else word


def decimal_mark(column: Column, seen: set[str], separator: str) -> str:
    """The mark of an ambiguous column, given those that the other columns were `seen` to use."""
    example = next(column.marked())
    mark = "." if "." in example else ","
    if len(seen) == 1 and not (separator == "," and seen == {","}):
        return next(iter(seen))
    usual = mark == "," if separator == ";" else mark == "." or separator != ","
    if not seen and usual and not column.looks_grouped:
        return mark
    raise RoframeError(
        f"{column.place(example)}, which is {number(example, ','):.15g} with --decimal , "
        f"and {number(example, '.'):.15g} with --decimal . Pass the one that is right."
    )
