"""What a problem needs to know to suggest an optimizer for a run."""

import roframe as ro

_MOVES_A_SECOND = 1e8  # the order of magnitude for a delta that reads a table


def moves_left(run: ro.Run) -> float:
    """About how many such moves the budget allows. Under a count of evaluations the clock has no say."""
    evaluations, seconds = run.remaining
    return evaluations if evaluations < ro.UNLIMITED else seconds * _MOVES_A_SECOND
