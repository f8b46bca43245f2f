"""The tsp problem, from a file, coordinates, a matrix or a seed."""

import functools
from typing import Annotated, Any

import numpy as np

import roframe as ro
from roframe_problems.formats.source import File
from roframe_problems.formats.tsplib import MAX_CITIES, MAX_NUMBER, read_tsplib
from roframe_problems.sizes import Seed
from roframe_problems.tours.distances import Distances, from_matrix, from_points
from roframe_problems.tours.suggestions import suggestions_for
from roframe_problems.tours.tour import tour_over


def tsp(
    file: File | None = None,
    *,
    coordinates: Any = None,
    matrix: Any = None,
    n: Annotated[int, ro.Range(1, MAX_CITIES)] | None = None,
    seed: Seed | None = None,
) -> ro.Problem:
    """The traveling salesman: the shortest round trip that visits every city once.

    Args:
        file: A TSPLIB .tsp or .atsp file. Distances are rounded as the file says.
        coordinates: A row for each city. Distances are Euclidean, and not rounded.
        matrix: matrix[a][b] is the distance from a to b, and may differ from the way back.
        n: Cities to draw at random in the unit square. By default 100.
        seed: Fixes the drawn cities. By default 0.
    """
    sources = {"file": file, "coordinates": coordinates, "matrix": matrix, "n": n}
    given = [name for name, value in sources.items() if value is not None]
    if len(given) > 1:
        raise ro.RoframeError(f"tsp: give one of {', '.join(sources)}, got {' and '.join(given)}.")
    if seed is not None and given not in ([], ["n"]):
        raise ro.RoframeError(f"tsp: seed draws cities, so it cannot go with {given[0]}. Pass it to solve.")
    if file is not None:
        return _from_file(file)
    if matrix is not None:
        return _posed(from_matrix(_checked_matrix(matrix)), None)
    if coordinates is not None:
        points = _bounded("coordinates", _table("coordinates", coordinates))
    else:
        points = np.random.default_rng(seed or 0).random((n or 100, 2))
    return _posed(from_points(points), points)


tsp.files = ["*.tsp", "*.atsp"]  # type: ignore[attr-defined]


def _from_file(file: File) -> ro.Problem:
    weight_type, points, matrix = read_tsplib(file)
    if matrix is not None:
        return _posed(from_matrix(matrix), points)
    assert points is not None
    # GEO gives the latitude first, and a map has it upright.
    return _posed(from_points(points, weight_type), points[:, ::-1] if weight_type == "GEO" else points)


def _posed(distances: Distances, places: ro.Array | None) -> ro.Problem:
    size = max(len(distances.table), len(distances.points))
    return ro.Problem(
        tour_over(distances, size),
        ro.Permutation(size),
        maximize=False,
        suggest=suggestions_for(distances, size),
        budget=min(max(1000 * size, 100_000), 5_000_000),
        probes=0,
        draw=None if places is None or places.shape[1] < 2 else functools.partial(_draw, places),
    )


def _draw(places: ro.Array, x: ro.Array, axes: Any) -> None:
    route = places[np.append(x, x[0])]
    axes.plot(route[:, 0], route[:, 1], marker="o" if len(x) <= 1000 else "", markersize=3, linewidth=0.8)
    axes.set_aspect("equal")


def _table(name: str, given: Any) -> ro.Array:
    try:
        table = np.asarray(given).astype(
            float, order="C", casting="unsafe" if np.isrealobj(given) else "safe"
        )
    except (TypeError, ValueError, OverflowError):
        raise ro.RoframeError(
            f"tsp: {name} must be rows of numbers, all of one length, got {given!r:.60}."
        ) from None
    if table.ndim != 2 or not table.size or len(table) > MAX_CITIES:
        raise ro.RoframeError(
            f"tsp: {name} must have a row for each of 1 to {MAX_CITIES:,} cities, got shape {table.shape}."
        )
    return table


def _bounded(name: str, table: ro.Array, advice: str = "") -> ro.Array:
    for row, column in np.argwhere(~(np.abs(table) <= MAX_NUMBER))[:1]:
        raise ro.RoframeError(
            f"tsp: {name}[{row}][{column}] must be a number within ±{MAX_NUMBER:g}, "
            f"got {table[row, column]}.{advice}"
        )
    return table


def _checked_matrix(given: Any) -> ro.Array:
    table = _table("matrix", given)
    if table.shape[0] != table.shape[1]:
        raise ro.RoframeError(f"tsp: matrix must be square, got shape {table.shape}.")
    np.fill_diagonal(table, 0)
    return _bounded("matrix", table, " Give a missing road a length that no good tour would take.")
