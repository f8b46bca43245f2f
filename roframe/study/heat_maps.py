"""A grid's settings as a heat map."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from roframe.errors import RoframeError, hint
from roframe.plots.style import axes_for, plain, short_number
from roframe.study.contests import Contest
from roframe.study.findings import figure
from roframe.study.picking import matching, pick
from roframe.study.summaries import describe

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MAX_LABELLED = 6  # rows or columns
_MAX_TICKS = 10


def heat_map(contest: Contest, x: str | None, y: str | None, ax: "Axes | None") -> "Axes":
    """Shade follows the mean place, which picks the winner and still differs when all reach the goal."""
    from matplotlib.patches import Rectangle

    winner = contest.entries[int(contest.mean_places.argmin())].setting
    x, y = _options_shown(list(winner.axes), x, y)
    held = {name: value for name, value in winner.axes.items() if name not in (x, y)}
    cells = {
        (entry.setting.axes.get(y or "", ""), entry.setting.axes[x]): (entry, place)
        for entry, place in zip(contest.entries, contest.mean_places, strict=True)
        if held.items() <= entry.setting.axes.items()
    }
    rows, columns = (_numbered([cell[side] for cell in cells]) for side in (0, 1))
    places = np.full((len(rows), len(columns)), math.nan)
    for (row, column), (_, place) in cells.items():
        places[rows[row], columns[column]] = place
    shades = 1 - (places - 0.5) / len(contest.records)

    at = "".join(f", {name}={value}" for name, value in held.items())
    xlabel = f"{plain(x)}\nmedian value in each cell; darker ranks better"
    ax = axes_for(ax, f"{winner.method} on {contest.instance.label}{at}", xlabel, plain(y or ""), grid=False)
    ax.pcolormesh(shades, cmap="Blues", vmin=0, vmax=1, edgecolors="white", linewidth=0.5)
    for axis, spots in ((ax.xaxis, columns), (ax.yaxis, rows)):
        step = -(-len(spots) // _MAX_TICKS)
        axis.set_ticks(np.arange(len(spots))[::step] + 0.5, [plain(value, 16) for value in spots][::step])
    ax.tick_params(length=0)
    if any(len(str(value)) > 6 for value in rows):
        ax.tick_params(axis="y", labelrotation=60, labelsize=7)
    if max(places.shape) <= _MAX_LABELLED:
        for (row, column), (entry, _) in cells.items():
            i, j = rows[row], columns[column]
            color = "white" if shades[i, j] > 0.6 else "black"
            text = _cell_text(describe(contest, entry))
            ax.text(
                j + 0.5,
                i + 0.5,
                text,
                ha="center",
                va="center",
                color=color,
                size=9 if len(columns) < 4 else 6,
            )
    corner = columns[winner.axes[x]], rows[winner.axes.get(y or "", "")]
    ax.add_patch(
        Rectangle(corner, 1, 1, fill=False, edgecolor="#d55e00", linewidth=2.5, clip_on=False, zorder=5)
    )
    return ax


def _options_shown(options: list[str], x: str | None, y: str | None) -> tuple[str, str | None]:
    x, y = (None if name is None else _option(str(name), options) for name in (x, y))
    spare = [name for name in options if name not in (x, y)]
    if x is None and not spare:
        x, y = y, None
    x = x or spare.pop(0)
    return x, y if y not in (None, x) else next(iter(spare), None)


def _option(name: str, options: list[str]) -> str:
    if not matching(name, options):
        raise RoframeError(f"The grid does not vary {name!r}. {hint(name, options)}")
    return pick("option", name, {option: option for option in options})


def _numbered(values: list[Any]) -> dict[Any, int]:
    return {value: number for number, value in enumerate(dict.fromkeys(values))}


def _cell_text(row: dict[str, Any]) -> str:
    cost = f"\nin {short_number(row['expected_evaluations'])} evals" if row["success_rate"] > 0.5 else ""
    return figure(row["median"], 5) + cost
