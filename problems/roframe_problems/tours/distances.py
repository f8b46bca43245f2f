"""The distance between two cities: from a table, or from their coordinates by one of TSPLIB's rules."""

import math
from typing import NamedTuple, TypeAlias

import numpy as np

import roframe as ro

TABLE, EXACT, ROUNDED, EUCLIDEAN, CEILING, ATT, GEO, MANHATTAN, MAXIMUM, SPATIAL = range(10)
RULES = {
    "EUC_2D": ROUNDED,
    "EUC_3D": EUCLIDEAN,
    "CEIL_2D": CEILING,
    "ATT": ATT,
    "GEO": GEO,
    "MAN_2D": MANHATTAN,
    "MAN_3D": MANHATTAN,
    "MAX_2D": MAXIMUM,
    "MAX_3D": MAXIMUM,
}
_GEO_TABLE_CITIES = 2000  # up to here a table is quicker than trigonometry, and takes at most 32 MB
_NOTHING = ro.frozen(np.empty((0, 0)))

City: TypeAlias = np.int32
"""Cities keep the type that rows store them in, since each other type would compile `between` anew."""


@ro.jit
def _by_rule(points: ro.Array, rule: int, a: np.uint32, b: np.uint32) -> float:
    if rule == GEO:
        across = math.cos(points[a, 1] - points[b, 1])
        apart, together = math.cos(points[a, 0] - points[b, 0]), math.cos(points[a, 0] + points[b, 0])
        cosine = 0.5 * ((1 + across) * apart - (1 - across) * together)
        return 0.0 if a == b else float(np.floor(6378.388 * math.acos(max(-1.0, min(cosine, 1.0))) + 1))
    squares = total = longest = 0.0
    for axis in range(points.shape[1]):
        side = abs(points[a, axis] - points[b, axis])
        squares, total, longest = squares + side * side, total + side, max(longest, side)
    if rule == SPATIAL:
        return math.sqrt(squares)
    if CEILING <= rule <= ATT:
        return float(np.ceil(math.sqrt(squares / 10 if rule == ATT else squares)))
    return float(
        np.floor((total if rule == MANHATTAN else longest if rule == MAXIMUM else math.sqrt(squares)) + 0.5)
    )


@ro.kernel
class Distances(NamedTuple):
    """One type for every instance, so that code compiled for one serves all."""

    rule: int
    table: ro.Array
    points: ro.Array  # none if the table was given; latitude and longitude in radians under GEO
    symmetric: bool
    spherical: bool

    def size(self) -> int:
        return max(len(self.table), len(self.points))


@ro.jit(inline=True)
def between(distances: Distances, origin: City, destination: City) -> float:
    a, b = np.uint32(origin), np.uint32(destination)
    if distances.rule == TABLE:
        return float(distances.table[a, b])
    if distances.rule > ROUNDED:
        return _by_rule(distances.points, distances.rule, a, b)
    dx, dy = distances.points[a, 0] - distances.points[b, 0], distances.points[a, 1] - distances.points[b, 1]
    length = math.sqrt(dx * dx + dy * dy)
    return length if distances.rule == EXACT else float(np.floor(length + 0.5))


@ro.jit
def _fill_lengths(distances: Distances, destinations: ro.Array, lengths: ro.Array) -> None:
    for city in range(len(lengths)):
        for k in range(lengths.shape[1]):
            lengths[city, k] = between(distances, City(city), destinations[city, k])


def lengths_to(distances: Distances, destinations: ro.Array) -> ro.Array:
    """The distance from each city to those in its row of `destinations`."""
    lengths = np.empty(destinations.shape)
    _fill_lengths(distances, ro.frozen(destinations, np.int32), lengths)
    return lengths


def from_matrix(matrix: ro.Array) -> Distances:
    return Distances(TABLE, ro.frozen(matrix, float), _NOTHING, bool((matrix == matrix.T).all()), False)


def from_points(points: ro.Array, weight_type: str | None = None) -> Distances:
    """Without a TSPLIB weight type, distances are Euclidean and not rounded."""
    rule = RULES[weight_type] if weight_type else EXACT if points.shape[1] == 2 else SPATIAL
    if rule == GEO:  # written as degrees.minutes, and converted with TSPLIB's own value of pi
        degrees = np.trunc(points)
        points = 3.141592 * (degrees + 5 * (points - degrees) / 3) / 180
    distances = Distances(rule, _NOTHING, ro.frozen(points, float), True, rule == GEO)
    if rule == GEO and len(points) <= _GEO_TABLE_CITIES:
        everyone = np.tile(np.arange(len(points), dtype=np.int32), (len(points), 1))
        return distances._replace(rule=TABLE, table=ro.frozen(lengths_to(distances, everyone)))
    return distances
