"""Small problems to try parts on, one for each space."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from roframe.problems import Problem
from roframe.spaces import Bits, Choice, Integers, Labels, Mixed, Permutation, Reals, Subset


class Rugged:
    """A fitness for any space, with many local optima and few ties. It notes each value that it gives."""

    def __init__(self) -> None:
        self.values: list[float] = []

    def __call__(self, x: Any) -> float:
        numbers = np.hstack(list(_arrays_in(x)), dtype=float)
        phases = np.arange(1, len(numbers) + 1) ** 1.5
        self.values.append(float(np.sin(phases * (numbers + 1) + np.cumsum(numbers)).sum()))
        return self.values[-1]


def _arrays_in(x: Any) -> Iterator[Any]:
    for member in x.values() if isinstance(x, dict) else [x]:
        yield np.atleast_1d(member)


def sample_problems() -> list[Problem]:
    """A small problem on each kind of space."""
    mixed = Mixed(rate=Reals(0.01, 10, log=True), depth=Integers(1, 6), width=Choice([2, 3, 5]), on=Bits(3))
    spaces = (
        Bits(8),
        Labels(7, 3),
        Permutation(7),
        Subset(9, 2, 5),
        Integers(-3, 9, 5),
        Reals(-2, 3, 5),
        mixed,
    )
    problems = [Problem(Rugged(), space) for space in spaces]
    for problem in problems:
        problem.name = type(problem.space).__name__
    return problems
