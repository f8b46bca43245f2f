"""The models by name, and how each is made for each space."""

from collections.abc import Iterator
from typing import Any

import numpy as np

import roframe as ro
from roframe_plugins.models.bits import Binary, Subsets
from roframe_plugins.models.categorical import Categorical
from roframe_plugins.models.combined import Checked, Product, Rivals
from roframe_plugins.models.gaussian import Gaussian
from roframe_plugins.models.orders import Adjacency, Positions
from roframe_plugins.models.structures import MAX_LINKED, Structure, greedy_chain, spanning_tree

_SPACES = ro.Bits, ro.Labels, ro.Integers, ro.Reals, ro.Permutation, ro.Subset
_MAX_UNPACKED = 1000  # positions other than bits; with more, a tree costs far more time than it saves
_MAX_COUNTED = 8  # integers with more values than this are modelled by mean and spread


def independent(problem: ro.Problem) -> ro.DistributionModel:
    """Each position on its own. The quickest, and enough where positions do not interact."""
    return _model("independent", problem.space, None)


def chain(problem: ro.Problem, *, prune: bool = True) -> ro.DistributionModel:
    """Each position given the one before it, in the greedy entropy order of MIMIC's paper.

    Args:
        prune: Sample without the links that chance explains.
    """
    return _model("chain", problem.space, greedy_chain, prune)


def tree(problem: ro.Problem, *, prune: bool = True) -> ro.DistributionModel:
    """Each position given its parent in the maximum spanning tree of mutual information.

    Args:
        prune: Sample without the links that chance explains.
    """
    return _model("tree", problem.space, spanning_tree, prune)


def adjacency(problem: ro.Problem) -> ro.DistributionModel:
    """For tours: each item given the item before it, wherever the two stand."""
    problem.require("adjacency", ro.Permutation)
    return Checked(problem.space, Adjacency(problem.space))


def auto(problem: ro.Problem) -> ro.DistributionModel:
    """The tree, or independent positions if there are too many. On permutations it vies with adjacency."""
    most = MAX_LINKED if isinstance(problem.space, ro.Bits | ro.Subset) else _MAX_UNPACKED
    structure = spanning_tree if problem.space.size <= most else None
    return _model("The default model", problem.space, structure, rivalled=True)


def members_of(space: ro.Space, first: int = 0) -> Iterator[tuple[ro.Array, ro.Space]]:
    """The spaces inside a Mixed one, however deep, each with its columns. Any other is its own member."""
    if isinstance(space, ro.Mixed):
        for name, member in space.members.items():
            yield from members_of(member, first + space.columns[name].start)
    else:
        yield np.arange(first, first + space.size), space


def _model(
    name: str, space: ro.Space, structure: Structure | None, prune: bool = True, *, rivalled: bool = False
) -> Checked:
    if structure is not None and space.size > MAX_LINKED:
        raise ro.RoframeError(
            f"{name} compares all pairs of positions, and takes up to {MAX_LINKED:,} of them. "
            f"{space} has {space.size:,}: use model=independent."
        )
    parts: list[tuple[ro.Array, Any]] = []
    counted, measured, whole = np.zeros((3, space.size), bool)
    for columns, member in members_of(space):
        if not isinstance(member, _SPACES):
            raise ro.RoframeError(f"{name} does not fit {member}: it works on the built-in spaces.")
        if isinstance(member, ro.Permutation):
            positions = Positions(member.low, member.high, structure, prune, space.size)
            parts.append((columns, Rivals(positions, Adjacency(member)) if rivalled else positions))
        elif isinstance(member, ro.Subset):
            parts.append((columns, Subsets(member, structure, prune, space.size)))
        elif isinstance(member, ro.Bits | ro.Labels):
            counted[columns] = True
        else:
            whole[columns] = isinstance(member, ro.Integers)
            counted[columns] = whole[columns] & (member.high - member.low < _MAX_COUNTED)
            measured[columns] = ~counted[columns]
    # Members of one kind share a model, so that it sees how they depend on each other.
    if counted.any():
        kind = Binary if isinstance(space, ro.Bits) else Categorical
        low, high = space.low[counted], space.high[counted]
        parts.append((counted.nonzero()[0], kind(low, high, structure, prune, space.size)))
    if measured.any():
        low, high = space.low[measured], space.high[measured]
        parts.append((measured.nonzero()[0], Gaussian(low, high, whole[measured], structure, prune)))
    return Checked(space, parts[0][1] if len(parts) == 1 else Product(space, parts))
