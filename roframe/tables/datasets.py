"""The rows and columns of a table that are learned from."""

from dataclasses import dataclass

import pandas as pd

from roframe.arrays import Array
from roframe.tables.encoding import Encoding


@dataclass(frozen=True, eq=False)
class Dataset:
    """Features and, if one was named, a target. Both keep the index of `Table.frame`.

    Attributes:
        notes: The table's notes, and what was left out here.
    """

    features: pd.DataFrame
    target: pd.Series | None
    notes: list[str]

    def matrix(self) -> Array:
        """All rows as finite float64 numbers, unscaled. With held-out rows, use an `Encoding` of the rest."""
        return Encoding(self.features).apply(self.features)
