"""The parts that a tsp problem suggests."""

import math
from typing import Any

import roframe as ro
from roframe_problems.tours.distances import Distances

_FEW_CITIES = 7
_KICKED = "iterated(rhc(neighborhood=lin-kernighan), strength=1, patience={})"
_BRED = "ga(crossover=edge-assembly, selection=shuffle, mutation_rate=0, elite=0, population={}, patience={})"


def suggestions_for(distances: Distances, size: int) -> dict[str, Any]:
    plain = "reversal" if distances.symmetric else "insertion"
    if size <= _FEW_CITIES:
        return {"optimizer": _for_few_cities}
    return {
        "optimizer": _for_many_cities,
        "neighborhood": "mix(reversal, insertion)",
        "mutation": plain,
        "kick": "double-bridge",
    }


def _for_few_cities(run: ro.Run) -> str:
    return "exhaustive" if math.factorial(run.space.size) <= run.remaining.evaluations else "sa"


def _for_many_cities(run: ro.Run) -> str:
    return _KICKED.format(10 * run.space.size)
