"""Checks an option against its annotation, so that a factory states its rules in its signature."""

import math
import numbers
import os
import reprlib
import types
import typing
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np

from roframe.errors import RoframeError, hint


def normal_name(name: str) -> str:
    """In names, case, `-` and `_` make no difference."""
    return name.lower().replace("-", "").replace("_", "")


@dataclass(frozen=True)
class Range:
    """Bounds for a number, both included unless `above` is set: `Annotated[int, Range(2)]`."""

    low: float = -math.inf
    high: float = math.inf
    above: bool = False

    def check(self, name: str, value: float) -> None:
        if value < self.low or (self.above and value == self.low):
            raise RoframeError(
                f"{name} must be {'above' if self.above else 'at least'} {self.low}, got {value}."
            )
        if value > self.high:
            raise RoframeError(f"{name} must be at most {self.high:,}, got {value}.")


Count = Annotated[int, Range(1, 2**62)]
Share = Annotated[float, Range(0, 1)]
Positive = Annotated[float, Range(0, above=True)]

_WANTED = {int: "a whole number", float: "a number", bool: "true or false", str: "text", type(None): "none"}


def whole(name: str, value: Any, low: int, high: int = 2**62) -> int:
    """`value` as an int from low to high, or an error that names it."""
    number = _convert(name, value, int)
    Range(low, high).check(name, number)
    return int(number)


def checked(name: str, value: Any, annotation: Any) -> Any:
    """`value` as its annotation asks. Annotations other than numbers, text and literals admit anything."""
    origin, members = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is Annotated:
        value = checked(name, value, members[0])
        for rule in members[1:]:
            if isinstance(rule, Range) and isinstance(value, numbers.Real):
                rule.check(name, float(value) if isinstance(value, float) else value)  # type: ignore[arg-type]
        return value
    if origin is Literal:
        return _choose(name, value, members)
    if origin in (typing.Union, types.UnionType):
        errors = []
        for member in members:
            try:
                return checked(name, value, member)
            except RoframeError as error:
                errors.append(error)
        raise errors[0]
    if os.PathLike in (annotation, origin) and not isinstance(value, str | os.PathLike):
        raise RoframeError(f"{name} must be a path, got {reprlib.repr(value)}.")
    return _convert(name, value, annotation) if annotation in list(_WANTED) else value


def _choose(name: str, value: Any, choices: tuple[Any, ...]) -> Any:
    for choice in choices:
        if normal_name(str(choice)) == normal_name(str(value)):
            return choice
    raise RoframeError(f"{name} cannot be {value!r}. {hint(str(value), map(str, choices))}")


def _convert(name: str, value: Any, wanted: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if wanted in (int, float):
        number = isinstance(value, int | float) and not isinstance(value, bool) and value == value
        if number and (value % 1 == 0 if wanted is int else isinstance(value, float) or abs(value) < 1e308):
            return wanted(value)
    elif isinstance(value, wanted):
        return value
    raise RoframeError(f"{name} must be {_WANTED[wanted]}, got {reprlib.repr(value)}.")
