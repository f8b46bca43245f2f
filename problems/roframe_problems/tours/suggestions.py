"""The parts that a tsp problem suggests."""

import math
from typing import Any

import roframe as ro
from roframe_problems.tours.distances import Distances

_FEW_CITIES = 7  # every tour can be tried
_MANY_CITIES = 200  # below this, kicks find the optimum at once
_BREEDING_SECONDS = 5e-8  # what a population takes to converge, for each member and pair of cities
_POPULATIONS = 60, 300  # a smaller one does no better than kicks, and a larger one is seldom needed


def suggestions_for(distances: Distances) -> dict[str, Any]:
    if distances.size() <= _FEW_CITIES:
        return {"optimizer": _every_tour}
    return {
        "optimizer": _kick_and_breed,
        "neighborhood": "or-opt",
        "scan": "mix(reversal, insertion)" if distances.symmetric else "insertion",
        "mutation": "reversal" if distances.symmetric else "insertion",
        "kick": "double-bridge",
    }


def _every_tour(run: ro.Run) -> str:
    return "exhaustive" if math.factorial(run.space.size) <= run.remaining.evaluations else "sa"


def _kick_and_breed(run: ro.Run) -> str:
    """Chained Lin-Kernighan gets close quickly. Given the time to converge, edge assembly gets closer."""
    size, (evaluations, seconds) = run.space.size, run.budget
    kicks = f"iterated(rhc(neighborhood=lin-kernighan), strength=1, patience={10 * size})"
    timed = evaluations == ro.UNLIMITED and 5 <= seconds < math.inf
    population = min(int(seconds / (_BREEDING_SECONDS * size**2)), _POPULATIONS[1]) if timed else 0
    if size < _MANY_CITIES or population < _POPULATIONS[0]:
        return kicks
    breeding = (
        "ga(crossover=edge-assembly, selection=shuffle, mutation_rate=0, elite=0, "
        f"population={population}, patience={50 + size // 4})"
    )
    return f"chain({kicks}, {breeding}, shares=[1, 6])"
