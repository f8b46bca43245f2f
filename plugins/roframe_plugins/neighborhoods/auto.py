"""The default neighborhood of each space."""

from typing import Any

import roframe as ro

_BY_SPACE: dict[type[ro.Space], str] = {
    ro.Bits: "flip",
    ro.Labels: "relabel",
    ro.Permutation: "mix(reversal, insertion, swap)",
    ro.Subset: "toggle",
    ro.Integers: "jump",
    ro.Reals: "gaussian",
    ro.Mixed: "members",
}
_REORDERINGS = {ro.REVERSE: "reversal", ro.INSERT: "insertion", ro.SWAP: "swap"}


def auto(problem: ro.Problem) -> Any:
    """The problem's own moves if it has any, or else the usual ones for its space."""
    priced = [name for kind, name in _REORDERINGS.items() if kind in problem.delta_kinds]
    if hasattr(problem.landscape, "propose"):
        return ro.part("neighborhood", "own").build(problem)
    if isinstance(problem.space, ro.Permutation) and priced:
        return ro.part("neighborhood", "mix", *priced).build(problem)
    problem.require("The default neighborhood", *_BY_SPACE)
    name = next(name for space, name in _BY_SPACE.items() if isinstance(problem.space, space))
    return ro.part("neighborhood", name).build(problem)
