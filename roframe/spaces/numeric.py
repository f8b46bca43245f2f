"""Spaces of ordered numbers."""

import math
import reprlib
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from roframe.arrays import Array
from roframe.errors import RoframeError
from roframe.options import whole
from roframe.spaces.base import MAX_SIZE, Space


def _bounds(low: ArrayLike, high: ArrayLike, n: int | None, largest: float) -> tuple[Array, Array]:
    """Both bounds in the shape of a candidate, which is () for a single number."""
    shape = () if n is None else (whole("n", n, 1, MAX_SIZE),)
    try:
        lows, highs, _ = np.broadcast_arrays(np.array(low, float), np.array(high, float), np.empty(shape))
    except (TypeError, ValueError):
        raise RoframeError("low and high must be numbers, or lists with one for each position.") from None
    if lows.ndim > 1 or lows.size == 0 or (n is not None and lows.shape != shape):
        raise RoframeError(f"low and high must have one number for each position, got shape {lows.shape}.")
    if not (np.abs([lows, highs]) <= largest).all():
        raise RoframeError(f"low and high must be finite and within {largest:.3g} of zero.")
    if (lows > highs).any():
        raise RoframeError(f"low must not exceed high, got {reprlib.repr(low)} and {reprlib.repr(high)}.")
    return lows.copy(), highs.copy()


def _describe(lows: Array, highs: Array) -> str:
    ends = [end.flat[0].item() if np.ptp(end) == 0 else end.tolist() for end in (lows, highs)]
    return ", ".join(map(reprlib.repr, ends)) + (f", n={lows.size}" if lows.ndim else "")


class Integers(Space):
    """Whole numbers, both bounds included. The fitness receives an int, or an int64 array of n."""

    def __init__(self, low: ArrayLike, high: ArrayLike, n: int | None = None) -> None:
        lows, highs = _bounds(low, high, n, 2.0**53 - 1)
        if (lows % 1).any() or (highs % 1).any():
            raise RoframeError("The bounds of Integers must be whole numbers.")
        super().__init__(lows.size, np.int64, lows, highs)
        self.plain = lows.ndim == 1
        self._text = _describe(lows.astype(np.int64), highs.astype(np.int64))

    def __repr__(self) -> str:
        return f"Integers({self._text})"

    def decode(self, row: Array) -> Any:
        return row.astype(np.int64) if self.plain else int(row[0])


class Reals(Space):
    """Real numbers. The fitness receives a float, or a float64 array of n.

    With `log=True` the search is over their logarithms, which is what rows then hold.
    """

    def __init__(self, low: ArrayLike, high: ArrayLike, n: int | None = None, log: bool = False) -> None:
        self._lows, self._highs = _bounds(low, high, n, 1e150)
        if log and (self._lows <= 0).any():
            raise RoframeError(f"log=True needs bounds above 0, got low={reprlib.repr(low)}.")
        scale = np.log if log else np.asarray
        super().__init__(self._lows.size, np.float64, scale(self._lows), scale(self._highs))
        self.log = log
        self.plain = self._lows.ndim == 1 and not log

    def __repr__(self) -> str:
        return f"Reals({_describe(self._lows, self._highs)}{', log=True' if self.log else ''})"

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        rows: Array = np.minimum(
            self.low + (self.high - self.low) * rng.random((count, self.size)), self.high
        )
        return rows

    def count(self) -> float:
        return math.inf

    def decode(self, row: Array) -> Any:
        if self.log:
            # Twelve digits survive the way through the logarithm, so a start of 0.001 stays 0.001.
            row = np.clip([float(f"{math.exp(power):.12g}") for power in row], self._lows, self._highs)
        return row.astype(np.float64) if self._lows.ndim else float(row[0])

    def encode(self, candidate: Any) -> Array:
        if not self.log:
            return super().encode(candidate)
        row = Reals(self._lows, self._highs).encode(candidate)
        return np.clip(np.log(row), self.low, self.high)
