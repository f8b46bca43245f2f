"""A table as it was read."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from roframe.errors import RoframeError
from roframe.tables.datasets import Dataset
from roframe.tables.names import counted, find_name, find_names, listed

_ID_NAME = re.compile(r"(?i:(.*[\W_])?(id|idx|index|row|key|no|nr)\.?|#|unnamed: ?0)|.*[a-z]I[Dd]")
_LONG_COUNT = 20  # rows; fewer may count up by chance


@dataclass(frozen=True, eq=False)
class Table:
    """What a file says.

    Attributes:
        frame: Every row of data and every column that is not empty, indexed by the row's number in the
            file. A column holds numbers, with NaN in its gaps, or text (dtype object), with None.
        has_header: If not, the columns are named column1, column2 and so on.
        notes: Sentences on what was skipped or decided, to show to the user.
        dropped, kept: The columns named by the options `drop` and `keep`.
    """

    path: Path
    frame: pd.DataFrame
    has_header: bool
    notes: list[str]
    dropped: list[str]
    kept: list[str]

    def column(self, given: str) -> str:
        """The name of a column given in any letter case and spacing, or as `column3` or `3`."""
        try:
            return find_name(given, list(self.frame.columns))
        except RoframeError as error:
            raise RoframeError(f"{self.path}: {error}") from None

    def columns(self, given: Iterable[str]) -> list[str]:
        """As `column` for each. One text may list several names, with commas between."""
        try:
            return find_names(given, list(self.frame.columns))
        except RoframeError as error:
            raise RoframeError(f"{self.path}: {error}") from None

    def dataset(
        self, target: str | None = None, keep: Iterable[str] = (), drop: Iterable[str] = ()
    ) -> Dataset:
        """The part to learn from: without rows that lack the target, identifiers and dropped columns."""
        frame, notes, kept = self.frame, list(self.notes), {*self.kept, *keep}
        name = None if target is None else self.column(target)
        unwanted = {name, *self.dropped, *drop}
        others = [each for each in frame.columns if each not in unwanted]
        labels = [each for each in others if each not in kept and self._identifies(each)]
        if labels:
            notes.append(
                f"Left out {counted(len(labels), 'identifier-like column')}: {listed(labels)}. "
                "--keep takes one in."
            )
        if name is not None and (unknown := frame[name].isna()).any():
            notes.append(f"Left out {counted(unknown.sum(), 'row')} with no {name!r}.")
            frame = frame[~unknown]
        features = frame[others].drop(columns=labels)
        if features.empty:
            raise RoframeError(" ".join([f"{self.path}: no column is left to learn from.", *notes]))
        if gaps := int(features.isna().to_numpy().sum()):
            notes.append(f"Filled {counted(gaps, 'empty cell')} with the column's median or commonest value.")
        return Dataset(features, None if name is None else frame[name], notes)

    def _identifies(self, name: str) -> bool:
        cells = self.frame[name].dropna()
        if cells.dtype == object:
            return bool(cells.nunique() > max(len(cells) / 2, 2))
        values = cells.to_numpy(float)
        if len(values) < 3 or (values % 1).any() or not cells.is_unique:
            return False
        nameless = self.has_header and name == "column1"
        counting = len(values) >= _LONG_COUNT and self.frame.shape[1] > 2 and (np.diff(values) == 1).all()
        return bool(nameless or counting or _ID_NAME.fullmatch(name))
