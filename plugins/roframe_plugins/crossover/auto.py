"""The default crossover of each space."""

from typing import Any

import roframe as ro

_BY_SPACE: dict[type[ro.Space], str] = {
    ro.Bits: "one-point",
    ro.Labels: "uniform",
    ro.Permutation: "order",
    ro.Subset: "uniform",
    ro.Integers: "blend",
    ro.Reals: "blend",
    ro.Mixed: "members",
}


def auto(problem: ro.Problem) -> Any:
    """The usual crossover for the problem's space."""
    problem.require("The default crossover", *_BY_SPACE)
    name = next(name for space, name in _BY_SPACE.items() if isinstance(problem.space, space))
    return ro.part("crossover", name).build(problem)
