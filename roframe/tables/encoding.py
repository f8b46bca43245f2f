"""Turns a table's columns into a matrix of numbers."""

from typing import Any

import numpy as np
import pandas as pd

from roframe.arrays import Array

MAX_CATEGORIES = 50


class Encoding:
    """Learns, from these rows alone, how to fill gaps and which categories there are.

    A gap takes the column's median or commonest value. A text column becomes one 0/1 column for each of
    its 50 commonest values, or a single one if it has two values.

    Attributes:
        names: For each column of the matrix, `name` or `name=value`.
        sources: For each column of the matrix, the name of the column that it came from.
        numeric: For each column of the matrix, whether it held numbers.
    """

    def __init__(self, rows: pd.DataFrame) -> None:
        self._fills: dict[str, Any] = {}
        self._levels: dict[str, list[str]] = {}
        self.names: list[str] = []
        self.sources: list[str] = []
        for name, cells in rows.items():
            given = cells.dropna()
            if cells.dtype == object:
                ranked = list(
                    given.value_counts().sort_index().sort_values(ascending=False, kind="stable").index
                )
                self._fills[name] = ranked[0] if ranked else ""
                levels = sorted(ranked[:MAX_CATEGORIES]) or [""]
                self._levels[name] = levels[1:] if len(levels) == 2 else levels
                made = [f"{name}={level}" for level in self._levels[name]]
            else:
                self._fills[name] = float(np.median(given)) if len(given) else 0.0
                made = [name]
            self.names += made
            self.sources += [name] * len(made)
        self.numeric: Array = np.array([source not in self._levels for source in self.sources])

    def apply(self, rows: pd.DataFrame) -> Array:
        """These or other rows as float64. A category that was not learned is all zeros."""
        blocks = []
        for name, fill in self._fills.items():
            cells = rows[name].to_numpy()
            filled = np.where(pd.isna(cells), fill, cells)
            if levels := self._levels.get(name):
                codes = pd.Index(levels, dtype=object).get_indexer(pd.Index(filled, dtype=object))
                blocks.append(codes[:, None] == np.arange(len(levels)))
            else:
                blocks.append(filled[:, None])
        return np.concatenate(blocks, axis=1, dtype=np.float64)
