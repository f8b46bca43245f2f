"""Draws labelled points."""

from typing import Any

import numpy as np

import roframe as ro

_MOST_DRAWN = 20_000


def scatter(axes: Any, points: ro.Array, labels: ro.Array) -> None:
    """Points in more than two dimensions are shown on their first two principal components."""
    shown = np.random.default_rng(0).permutation(len(points))[:_MOST_DRAWN]
    points, labels = points[shown], labels[shown]
    if points.shape[1] > 2:
        centered = points - points.mean(axis=0)
        points = centered @ np.linalg.eigh(centered.T @ centered)[1][:, :-3:-1]
        axes.set(xlabel="principal component 1", ylabel="principal component 2")
    heights = points[:, 1] if points.shape[1] > 1 else labels
    size = min(30, max(2, 20_000 / len(points)))
    colors = 2 * labels % 20 + labels // 10 % 2  # the ten strong colors of the map come first
    axes.scatter(points[:, 0], heights, s=size, c=colors, cmap="tab20", vmin=0, vmax=19, linewidths=0)
