"""Rows at the foot of a table that are no data: remarks and totals."""

import re

import numpy as np
import pandas as pd

from roframe.tables.numerals import is_number

_SUMMARY = re.compile(r"(grand )?(totals?|totaal|totale|sum|summe|gesamt|average|mean)\W*", re.IGNORECASE)


def without_footer(cells: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Drop last rows that are a lone remark, or whose label says that they sum up the others."""
    end = len(cells)
    while end > 1 and cells.shape[1] > 1:
        row = [cell.strip() if isinstance(cell, str) else cell for cell in cells.iloc[end - 1].tolist()]
        filled = [(column, cell) for column, cell in enumerate(row) if cell != "" and cell == cell]
        column, label = filled[0]
        if not isinstance(label, str) or is_number(label):
            break
        remark = len(filled) == 1 and column == 0
        if not (remark or (_SUMMARY.fullmatch(label) and (cells.iloc[:, column] == label).sum() <= 1)):
            break
        if len(cells) - end == 20:  # so many are rows with gaps
            return cells
        end -= 1
    if end < len(cells):
        notes.append(f"Left out the totals or remarks from row {cells.index[end]} on.")
    return cells.iloc[:end]


def ends_in_sums(frame: pd.DataFrame) -> bool:
    """Whether the last row has no label, yet holds the sum of each column."""
    numbers = frame.select_dtypes("number")
    given = numbers.columns[numbers.iloc[-1].notna()]
    if len(frame) < 6 or frame.drop(columns=numbers.columns).iloc[-1].notna().any():
        return False
    last, above = numbers[given].iloc[-1].to_numpy(float), numbers[given].iloc[:-1]
    with np.errstate(all="ignore"):
        telling = np.abs(last) > 2 * above.abs().max().to_numpy(float)
        return bool(telling.any() and np.allclose(above.sum().to_numpy(float), last, rtol=1e-6))
