"""A pattern summary as bars: a row for each cluster, a panel for each attribute."""

from __future__ import annotations

import math
import textwrap
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from .._display import shorten
from .._validation import check_integer
from ..patterns import Summary
from ..patterns._patterns import without_twins
from ._style import ACCENT, LITERAL, PALE, axes_to_draw_on

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_CLUSTERS = 30
PANEL_INCHES = 1.5
PANEL_SHARE = 0.8  # of that width; the rest is a gap
DIGIT_INCHES = 0.075  # in a tick's label
LABEL_WIDTH = 14  # characters that fit under a panel


def ranges(summary: Summary, *, max_clusters: int = MAX_CLUSTERS, ax: Axes | None = None) -> Axes:
    """Draw each cluster's ranges, with its representative's inside them, and return the axes.

    The `max_clusters` clusters with the strongest representatives are drawn, the strongest on
    top, but none whose representative is nearly the same as a stronger one. A row has bars for
    its representative's attributes. The panels are the `child_axes` of `ax`; `ax=None` makes a
    new figure.

    >>> ax = plot.ranges(summarize(patterns))
    """
    if not isinstance(summary, Summary):
        raise TypeError(f"summary must come from summarize, not be a {type(summary).__name__}")
    representatives = summary.representatives
    shown, used = _layout(summary, check_integer("max_clusters", max_clusters, 1))
    rows = np.arange(len(shown))

    ax = axes_to_draw_on(ax, figure_size(summary, max_clusters))
    ax.set_axis_off()
    panels = [_panel(ax, i, len(used) + 1, rows) for i in range(len(used) + 1)]
    for panel, column in zip(panels, used, strict=False):
        has = ~np.isnan(representatives.low[shown, column])
        for ends, height, colour in ((summary, 0.72, PALE), (representatives, 0.36, ACCENT)):
            low, high = ends.low[shown, column], ends.high[shown, column]
            panel.barh(rows[has], (high - low)[has], height, low[has], color=colour)
        name = textwrap.fill(shorten(summary.attributes[column]), LABEL_WIDTH)
        panel.set_xlabel(name, fontsize=9, **LITERAL)

    least, most = summary.min_support[shown], summary.max_support[shown]
    panels[-1].barh(rows, most - least, 0.72, least, color=PALE)
    panels[-1].plot(representatives.support[shown], rows, "o", color=ACCENT, ms=4)
    panels[-1].set_xlabel("expected support", fontsize=9, style="italic")
    for panel in panels:
        _space_ticks(panel, PANEL_SHARE * ax.bbox.width / ax.figure.dpi / len(panels))
    panels[0].set_yticks(rows, [f"{c} ({summary.sizes[c]:,})" for c in shown], fontsize=8)
    part = f", {len(shown)} of {len(summary):,}" if len(shown) < len(summary) else ""
    panels[0].set_ylabel(f"cluster (size){part}")
    from matplotlib.patches import Patch

    ax.legend(
        [Patch(color=ACCENT), Patch(color=PALE)],
        ["representative", "range of the members"],
        loc="lower center",
        bbox_to_anchor=(0.5, 1),
        ncols=2,
        frameon=False,
    )
    return ax


def figure_size(summary: Summary, max_clusters: int = MAX_CLUSTERS) -> tuple[float, float]:
    shown, used = _layout(summary, max_clusters)
    return max(1.1 + PANEL_INCHES * (len(used) + 1), 5), 1.6 + 0.19 * len(shown)


def _layout(summary: Summary, max_clusters: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The clusters that get a row, and the attributes that get a panel."""
    representatives = summary.representatives
    distinct = without_twins(representatives)
    shown = distinct[np.argsort(-representatives.support[distinct], kind="stable")][:max_clusters]
    return shown, np.flatnonzero(~np.isnan(representatives.low[shown]).all(axis=0))


def _panel(ax: Axes, index: int, count: int, rows: NDArray[np.intp]) -> Axes:
    panel = ax.inset_axes((index / count, 0, PANEL_SHARE / count, 1))
    panel.use_sticky_edges = False
    panel.spines[["top", "right", "left"]].set_visible(False)
    panel.set(yticks=[], ylim=(len(rows) - 0.5, -0.5))
    panel.tick_params(labelsize=8, left=False)
    panel.locator_params(axis="x", nbins=4)
    for row in rows[::2]:
        panel.axhspan(row - 0.5, row + 0.5, color="grey", alpha=0.08, linewidth=0, zorder=0)
    return panel


def _space_ticks(panel: Axes, inches: float) -> None:
    """Label only as many ticks as have room."""
    left, right = panel.get_xlim()
    ticks = [tick for tick in panel.get_xticks() if left <= tick <= right]
    labels = [f"{tick + 0:.10g}" for tick in ticks]
    needed = DIGIT_INCHES * (max(map(len, labels)) + 1) / inches * (right - left)
    step = math.ceil(needed / (ticks[1] - ticks[0])) if len(ticks) > 1 else 1
    panel.set_xticks(ticks[::step], labels[::step])
