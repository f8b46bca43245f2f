"""The moves that a problem proposes itself."""

from typing import Any, NamedTuple

import roframe as ro


@ro.kernel
class Own(NamedTuple):
    proposed: ro.Array

    def kinds(self) -> tuple[int, ...]:
        return tuple(self.proposed.tolist())

    def guided(self) -> bool:
        return True

    def propose(self, landscape: Any, x: ro.Array, random: ro.Random) -> ro.Move:
        return landscape.propose(x, random)  # type: ignore[no-any-return]


def own(problem: ro.Problem) -> Own:
    """The moves from the problem's own propose method."""
    if not (hasattr(problem.landscape, "propose") and hasattr(problem.landscape, "moves")):
        raise ro.RoframeError(
            f"own needs a problem with the methods propose and moves, and {problem.name} lacks one."
        )
    return Own(ro.frozen(problem.landscape.moves(), "int64"))
