"""A pattern summary as bars: a row for each cluster, a panel for each attribute."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from .._validation import check_integer
from ..patterns import Summary
from ._style import ACCENT, LITERAL, PALE, axes_to_draw_on

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_CLUSTERS = 30


def ranges(summary: Summary, *, max_clusters: int = MAX_CLUSTERS, ax: Axes | None = None) -> Axes:
    """Draw each cluster's ranges, with its representative's inside them, and return the axes.

    The `max_clusters` clusters with the strongest representatives are drawn, the strongest on
    top. The panels are the `child_axes` of `ax`; `ax=None` makes a new figure.

    >>> ax = plot.ranges(summarize(patterns))
    """
    if not isinstance(summary, Summary):
        raise TypeError(f"summary must come from summarize, not be a {type(summary).__name__}")
    representatives = summary.representatives
    shown = np.argsort(-representatives.support, kind="stable")
    shown = shown[: check_integer("max_clusters", max_clusters, 1)]
    used = np.flatnonzero(~np.isnan(summary.low[shown]).all(axis=0))
    rows = np.arange(len(shown))

    ax = axes_to_draw_on(ax, figure_size(summary, max_clusters))
    ax.set_axis_off()
    panels = [_panel(ax, i, len(used) + 1, rows) for i in range(len(used) + 1)]
    for panel, column in zip(panels, used, strict=False):
        for ends, height, colour in ((summary, 0.72, PALE), (representatives, 0.36, ACCENT)):
            low, high = ends.low[shown, column], ends.high[shown, column]
            has = ~np.isnan(low)
            panel.barh(rows[has], (high - low)[has], height, low[has], color=colour)
        panel.set_xlabel(summary.attributes[column], **LITERAL)

    least, most = summary.min_support[shown], summary.max_support[shown]
    panels[-1].barh(rows, most - least, 0.72, least, color=PALE)
    panels[-1].plot(representatives.support[shown], rows, "o", color=ACCENT, ms=4)
    panels[-1].set_xlabel("expected support", style="italic")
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
    width = min(2.6 + 1.5 * len(summary.attributes), 40)
    return max(width, 5), 1.6 + 0.19 * min(len(summary), max_clusters)


def _panel(ax: Axes, index: int, count: int, rows: NDArray[np.intp]) -> Axes:
    panel = ax.inset_axes((index / count, 0, 0.88 / count, 1))
    panel.use_sticky_edges = False
    panel.spines[["top", "right", "left"]].set_visible(False)
    panel.set(yticks=[], ylim=(len(rows) - 0.5, -0.5))
    panel.tick_params(labelsize=8, left=False)
    panel.locator_params(axis="x", nbins=3)
    for row in rows[::2]:
        panel.axhspan(row - 0.5, row + 0.5, color="grey", alpha=0.08, linewidth=0, zorder=0)
    return panel
