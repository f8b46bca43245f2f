"""Climb, kick, climb again, and stay or go back: all on one walk, without leaving compiled code."""

from typing import Any, NamedTuple

import numpy as np

from roframe.arrays import Array
from roframe.compiled.marks import jit, kernel
from roframe.compiled.primitives import borrow, copy_into
from roframe.landscapes import rewind
from roframe.limits import UNLIMITED
from roframe.rng import Random
from roframe.walks.loops import Terms, advance_loop

_BASE = np.dtype(
    [
        *((name, np.float64) for name in ("score", "value", "violation")),
        *((name, np.int64) for name in ("kick_began", "kick_ends")),  # in steps of the walk
    ]
)


@kernel
class Always(NamedTuple):
    """The rule of a kick."""

    def accepts(self, current: float, proposed: float, step: int, random: Random) -> bool:
        return True


class Base(NamedTuple):
    """The local optimum that a walk's kicks set out from."""

    x: Array
    state: Array


def empty_base(x: Array) -> Base:
    return Base(x.copy(), np.zeros(1, _BASE))


@jit(inline=True)
def _go_back(landscape: Any, x: Array, earlier: Array) -> None:
    if landscape is None:
        copy_into(x, earlier)
    else:
        rewind(landscape, x, earlier)


@jit
def iterate_loop(course: tuple[Any, Any, Any, Base], terms: Terms) -> bool:
    """Alternate between the parts of two `advance_loop`s. Returns whether the walk has ended."""
    climbing, kicking, judge, (earlier, state) = borrow(course)
    _, landscape, _, _, x, position, tally, random = climbing
    here, head, base = position[0], tally.head[0], state[0]
    last, best = here["steps"] + terms.steps, head["score"]
    while here["steps"] < last and not best < head["score"] >= terms.stop_score:
        kicked = here["steps"] < base["kick_ends"]
        steps = (min(last, base["kick_ends"]) if kicked else last) - here["steps"]
        part = Terms(
            steps, UNLIMITED if kicked else terms.patience, terms.stop_score, terms.sign, terms.eager
        )
        if kicked:
            if advance_loop(kicking, part):
                base["kick_ends"] = here["steps"]
                if here["steps"] == base["kick_began"]:
                    return True
            here["record"], here["record_step"] = here["score"], here["steps"]
        elif advance_loop(climbing, part):
            stays, strength = judge.hear(here["score"], random)
            if stays:
                copy_into(earlier, x)
                base["score"], base["value"], base["violation"] = (
                    here["score"],
                    here["value"],
                    here["violation"],
                )
            else:
                _go_back(landscape, x, earlier)
                here["score"], here["value"], here["violation"] = (
                    base["score"],
                    base["value"],
                    base["violation"],
                )
            base["kick_began"], base["kick_ends"] = here["steps"], here["steps"] + strength
            if not strength:
                return True
    return False
