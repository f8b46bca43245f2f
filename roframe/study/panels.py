"""A report's plots as images inside the page."""

import base64
import contextlib
import io
import warnings
from collections.abc import Callable
from html import escape
from typing import Any

from roframe.study.engines import WorkerDied, in_processes

Panels = dict[str, Callable[..., Any]]
"""Functions that take `ax`, each under its description."""

_WORTH_SHARING = 30  # plots, against the time that each worker needs to load matplotlib
_SVG: Any = {"svg.fonttype": "none", "svg.hashsalt": "roframe", "text.usetex": False, "font.size": 10}


def drawn(parts: list[str | Panels], workers: int) -> list[str]:
    """The parts of a page, with HTML in place of each group of panels."""
    groups = [(index, part) for index, part in enumerate(parts) if isinstance(part, dict)]
    done: dict[int, str] = {}
    if workers > 1 and sum(len(panels) for _, panels in groups) >= _WORTH_SHARING:
        with contextlib.suppress(WorkerDied):
            done.update(in_processes(_draw, groups, workers))
    done.update([_draw(index, panels) for index, panels in groups if index not in done])
    return [part if isinstance(part, str) else done[index] for index, part in enumerate(parts)]


def _draw(index: int, panels: Panels) -> tuple[int, str]:
    images = (
        f'<img alt="{escape(about)}" src="data:image/svg+xml;base64,{_svg(plot)}">'
        for about, plot in panels.items()
    )
    return index, f'<div class="panels">{"".join(images)}</div>'


def _svg(plot: Callable[..., Any]) -> str:
    import matplotlib
    from matplotlib.figure import Figure

    content = io.BytesIO()
    with matplotlib.rc_context(_SVG), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the browser draws the text, with its own fonts
        # Margins are fixed, since fitting them would draw each figure twice more.
        drawing = Figure((4.6, 3.3))
        drawing.set_layout_engine("none")
        plot(ax=drawing.add_axes((0.17, 0.18, 0.79, 0.72)))
        drawing.savefig(content, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return base64.b64encode(content.getvalue()).decode()
