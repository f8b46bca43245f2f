"""What population methods share: their size, and the sign that they are stuck."""

import math
from typing import Annotated

import roframe as ro

MAX_NUMBERS = 2**28

PopulationSize = Annotated[int, ro.Range(2, 10_000_000)]


def fitting_size(run: ro.Run, given: int | None, usual: int) -> int:
    """The given size, or else the suggested or usual one, cut so that the budget lasts many generations."""
    if given is None:
        usual = run.problem.suggest.get("population", usual)
        usual = min(usual, 20) if run.refined else usual  # each row costs a whole local search
        return max(
            4, min(usual, int(2 * math.sqrt(run.budget.evaluations)), MAX_NUMBERS // 8 // run.space.size)
        )
    if given * run.space.size > MAX_NUMBERS:
        raise ro.RoframeError(
            f"A population may hold {MAX_NUMBERS:,} numbers, got {given:,} x {run.space.size:,}."
        )
    return given


def is_ample(run: ro.Run) -> bool:
    """Whether the budget is a million evaluations or more. A time limit on compiled code is taken to be."""
    evaluations = run.budget.evaluations
    return run.problem.compiled if evaluations == ro.UNLIMITED else evaluations >= 1_000_000


class Stall:
    """Tells when a population has converged: its best has stood still for long, given its age."""

    def __init__(self, patience: int) -> None:
        self.patience = patience
        self.best, self.generations, self.gained_at = -math.inf, 0, 0

    def after(self, best: float) -> bool:
        """Take in a generation's best score."""
        self.generations += 1
        if best > self.best:
            self.best, self.gained_at = best, self.generations
        return self.generations - self.gained_at > max(self.patience, self.gained_at // 2)
