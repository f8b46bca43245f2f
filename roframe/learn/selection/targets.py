"""Tells classes from quantities."""

from typing import Any

import numpy as np
import pandas as pd

from roframe.arrays import Array
from roframe.errors import RoframeError

MAX_NUMBERED_CLASSES = 20


def holds_classes(target: Any) -> bool:
    """Text, two values, or up to 20 whole numbers that each have four rows on average."""
    values = np.asarray(target)
    if values.dtype.kind not in "iuf":
        return True
    distinct = np.unique(values)
    few = len(distinct) <= min(MAX_NUMBERED_CLASSES, len(values) / 4)
    return len(distinct) <= 2 or bool(few and not (distinct % 1).any())


def target_of(column: pd.Series, task: str | None) -> tuple[Array, Array | None]:
    """A table's target as numbers, with its sorted classes if it has any. `task` overrules the guess."""
    values, name = column.to_numpy(), column.name
    if len(set(values.tolist())) < 2:
        raise RoframeError(f"The target {name!r} has a single value, so there is nothing to predict.")
    if task == "regression" or (task is None and not holds_classes(values)):
        if values.dtype == object:
            raise RoframeError(
                f"The target {name!r} holds text, such as {values[0]!r}, so --task cannot be regression."
            )
        return values.astype(float), None
    classes, codes = np.unique(values, return_inverse=True)
    if len(classes) > max(len(values) / 2, 2):
        raise RoframeError(
            f"The target {name!r} has {len(classes):,} values in {len(values):,} rows, too many for classes."
        )
    return codes, classes
