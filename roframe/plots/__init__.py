"""Drawings with matplotlib, which loads on first use. Each takes axes, or makes them, and returns them."""

from roframe.plots.results import draw_result
from roframe.plots.trees import draw_tree

__all__ = ["draw_result", "draw_tree"]
