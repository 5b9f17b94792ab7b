"""Labels beside points, placed so that they cover neither each other nor the points.

This module imports matplotlib, so only a call that draws may import it.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.text import Annotation
from matplotlib.transforms import IdentityTransform
from numpy.typing import NDArray

from ._style import INK, LITERAL

Floats = NDArray[np.float64]

# In typographic points.
_MARKER_RADIUS = 7
_MARGIN = 3.5  # around a label's text, for its box
_CROWD = 50  # points within about this distance compete for room
_GAPS = (0, 10, 22, 36, 52, 70, 95, 125, 160, 200)
_ANGLES = np.radians([90, 270, 0, 180, 45, 135, 315, 225, 22, 158, 338, 202, 68, 112, 292, 248])
_DIRECTIONS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])


def write_labels(ax: Axes, captions: list[str], centres: Floats, colours: Floats) -> None:
    known = np.flatnonzero(np.isfinite(centres).all(axis=1))
    labels = [
        ax.annotate(
            captions[at],
            tuple(centres[at]),
            xytext=(0, 2 * _MARKER_RADIUS),
            textcoords="offset points",
            ha="center",
            va="center",
            fontsize=9,
            color=INK,
            zorder=5,
            bbox={"boxstyle": "round,pad=0.25", "fc": "white", "ec": colours[at], "alpha": 0.9},
            in_layout=False,  # or the axes would move, and the points with them
            **LITERAL,
        )
        for at in known
    ]
    ax.add_artist(_Arranger(ax, labels, centres[known], colours[known]))


class _Arranger(Artist):
    """Moves the labels just before they are drawn, when the axes have their final size."""

    zorder = 2.5

    def __init__(
        self, ax: Axes, labels: list[Annotation], centres: Floats, colours: Floats
    ) -> None:
        super().__init__()
        self.ax, self.labels, self.centres, self.colours = ax, labels, centres, colours
        self.set_in_layout(False)

    def draw(self, renderer: Any) -> None:
        pixels = renderer.points_to_pixels(1)
        spots = self.ax.transData.transform(self.centres) / pixels
        sizes = [label.get_window_extent(renderer).size for label in self.labels]
        halves = np.array(sizes).reshape(-1, 2) / pixels / 2 + _MARGIN
        offsets = _offsets(spots, halves, self.ax.bbox.get_points() / pixels)
        for label, offset in zip(self.labels, offsets, strict=True):
            label.xyann = tuple(offset)
        ends = np.stack([spots, spots + offsets], axis=1) * pixels
        lines = LineCollection(
            list(ends), colors=self.colours, lw=0.8, transform=IdentityTransform()
        )
        lines.set_figure(self.ax.figure)
        lines.set_clip_box(self.ax.bbox)
        lines.draw(renderer)


def _offsets(spots: Floats, halves: Floats, frame: Floats) -> Floats:
    """Each label takes the nearest free place, and those in a crowd choose first."""
    offsets = np.zeros_like(spots)
    taken, taken_halves = spots, np.full(spots.shape, float(_MARKER_RADIUS))
    crowding = np.exp(-np.abs(spots[:, None] - spots).sum(axis=2) / _CROWD).sum(axis=1)
    for at in np.argsort(-crowding, kind="stable"):
        half = halves[at]
        with np.errstate(divide="ignore"):
            touching = ((half + _MARKER_RADIUS) / np.abs(_DIRECTIONS)).min(axis=1, keepdims=True)
        tried = spots[at] + np.vstack([(touching + gap) * _DIRECTIONS for gap in _GAPS])
        overlaps = np.maximum(half + taken_halves - np.abs(tried[:, None] - taken) - 0.01, 0)
        outside = np.maximum(np.maximum(frame[0] - tried, tried - frame[1]) + half, 0)
        best = tried[np.argmin(overlaps.prod(axis=2).sum(axis=1) + outside @ half[::-1])]
        offsets[at] = best - spots[at]
        taken, taken_halves = np.vstack([taken, best]), np.vstack([taken_halves, half])
    return offsets
