"""Clusters of series, drawn as series."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from .._describe.columns import format_number
from .._metrics.features import has_columns
from .._metrics.vectors import VectorMetric
from .._metrics.warping import WarpingMetric
from .._metrics.whitened import WhitenedMetric
from .._result import Clustering
from .._validation import check_integer
from ._rows import captions_of, in_memory, read_again, rows_to_show
from ._style import INK, LITERAL, MUTED, axes_to_draw_on, cluster_colours

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_BANDS = 25
_BAND = 0.8  # of the room for a cluster; the rest parts it from the next


def series(
    data: Any,
    result: Clustering,
    *,
    channel: int = 0,
    names: Sequence[object] | None = None,
    max_series: int = 300,
    ax: Axes | None = None,
) -> Axes:
    """Draw each cluster's series in a band of its own, with the medoid in bold; return the axes.

    All the bands have one scale. Of more than 25 clusters, the largest are drawn.

    >>> ax = plot.series(data, kmedoids(data, 3, metric="dtw"))

    Args:
        data: What was clustered: series, or rows of numbers whose columns are steps.
        result: From `kmedoids`, `sfc` or `choose_k`, or a fitted estimator.
        channel: Which one to draw, of series that have several.
        names: As in `clusters`.
        max_series: About the most to draw; beyond it they are sampled.
        ax: None makes a new figure.
    """
    result = in_memory(data, result)
    metric, rows, _ = read_again(data, result)
    is_plain = isinstance(metric, VectorMetric) and has_columns(metric)
    is_plain = is_plain and not getattr(metric, "alphabet", None)
    row_shape = getattr(metric, "row_shape", None)  # of series that are compared step with step
    is_series = isinstance(metric, WarpingMetric) or row_shape
    if not (is_series or (is_plain and isinstance(rows, np.ndarray))):
        raise ValueError(f"the rows under metric={metric.name!r} are not series of numbers")
    if isinstance(metric, WhitenedMetric):
        rows = metric.read_rows(data, "data")
    n_channels = row_shape[-1] if row_shape else getattr(metric, "n_channels", 1)
    channel = check_integer("channel", channel, 0, n_channels - 1)
    shown = rows_to_show(result, check_integer("max_series", max_series, 1))
    values = rows[shown].astype(np.float64)
    if (scaling := getattr(metric, "scaling", None)) is not None:
        values = values * scaling.spreads + scaling.centres
    values = values[:, channel::n_channels]
    low, high = np.nanmin(values), np.nanmax(values)
    heights = ((values - low) / (high - low or 1) - 0.5) * _BAND
    sizes, captions = result.sizes, captions_of(names, data, result, "cluster ")
    drawn, colours = (
        np.sort(np.argsort(-sizes, kind="stable")[:_MOST_BANDS]),
        cluster_colours(len(sizes)),
    )

    ax = axes_to_draw_on(ax, (7.5, min(1.5 + 1.1 * len(drawn), 14)))
    for band, cluster in enumerate(drawn):
        members = heights[result.labels[shown] == cluster] - band
        alpha = float(np.clip(2 / np.sqrt(len(members)), 0.12, 0.5))
        ax.plot(members.T, color=colours[cluster], lw=0.7, alpha=alpha)
        ax.plot(heights[shown == result.medoids[cluster]][0] - band, color=INK, lw=1.8)
    bands = -np.arange(len(drawn))
    ax.set_yticks(bands, [f"{captions[c]}\n{sizes[c]:,} series" for c in drawn], **LITERAL)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    ends = np.add.outer(bands, [-_BAND / 2, _BAND / 2]).ravel()
    scale = ax.secondary_yaxis("right")
    scale.set_ticks(ends, [format_number(low), format_number(high)] * len(drawn), fontsize=8)
    scale.tick_params(colors=MUTED)
    scale.spines["right"].set_visible(False)
    ax.set(xlabel="step", ylim=(bands[-1] - 0.5, 0.5), xmargin=0.01)
    remarks = [f"channel {channel}"] if n_channels > 1 else []
    if len(drawn) < len(sizes):
        remarks.append(f"the {len(drawn)} largest of {len(sizes):,} clusters")
    ax.set_title(", ".join(remarks), loc="right", fontsize=9)
    return ax
