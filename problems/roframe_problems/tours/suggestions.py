"""The parts that a tsp problem suggests."""

from typing import Any

from roframe_problems.tours.distances import Distances


def suggestions_for(distances: Distances) -> dict[str, Any]:
    moves = "mix(reversal, insertion)" if distances.symmetric else "insertion"
    return {"neighborhood": moves, "mutation": "reversal" if distances.symmetric else "insertion"}
