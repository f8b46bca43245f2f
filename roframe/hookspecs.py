"""The six hooks. Each returns a mapping of names to factories, and is called once, at load.

A factory's keyword parameters are the part's options. Their annotations are checked for it, and its
docstring is its help. "Rows" are candidates as `Space` stores them; "scores" are greater for better.
"""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import pluggy

hookspec = pluggy.HookspecMarker("roframe")
hookimpl = pluggy.HookimplMarker("roframe")

Factories: TypeAlias = Mapping[str, Callable[..., Any]]


@hookspec
def roframe_problem() -> Factories:  # type: ignore[empty-body]
    """`factory(**options)` returns a `Problem`."""


@hookspec
def roframe_neighborhood() -> Factories:  # type: ignore[empty-body]
    """`factory(problem, **options)` returns a function `(row, rng) -> row`, or a kernel that meets
    `protocols.Neighborhood`."""


@hookspec
def roframe_selection() -> Factories:  # type: ignore[empty-body]
    """`factory(problem, **options)` returns a function `(scores, count, rng) -> indices`."""


@hookspec
def roframe_crossover() -> Factories:  # type: ignore[empty-body]
    """`factory(problem, **options)` returns a function `(mothers, fathers, rng) -> children`, over rows."""


@hookspec
def roframe_distribution_model() -> Factories:  # type: ignore[empty-body]
    """`factory(problem, **options)` returns an object with `fit(rows, rng)` and `sample(count, rng)`."""


@hookspec
def roframe_optimizer() -> Factories:  # type: ignore[empty-body]
    """`factory(run, **options)` returns an object with `ask()` and `tell(rows, scores)`, or with
    `advance()`. See `protocols.Generational` and `protocols.Stepwise`."""
