"""The clusters, column by column."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from .._describe.description import MOST_PROFILED, column_title
from .._result import Clustering
from .._validation import check_integer
from ._rows import captions_of, in_memory
from ._style import INK, LITERAL, axes_to_draw_on, cluster_colours

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_DARKEST = 2.5  # standard deviations
_INCHES_A_LETTER = 0.075


def profile(
    data: Any,
    result: Clustering,
    *,
    max_columns: int = 12,
    names: Sequence[object] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw each cluster's typical value in each column, and return the axes.

    The colour shows how far it is from the whole data's. The columns that decide the clustering
    most come first, with their shares. The figures and their cost are those of `describe`.

    >>> ax = plot.profile(data, kmedoids(data, 3))

    Args:
        data: What was clustered.
        result: From `kmedoids`, `sfc` or `choose_k`, or a fitted estimator.
        max_columns: The most to draw, up to 30.
        names: As in `clusters`.
        ax: None makes a new figure.
    """
    result = in_memory(data, result)
    max_columns, k = (
        check_integer("max_columns", max_columns, 1, MOST_PROFILED),
        len(result.medoids),
    )
    if k > MOST_PROFILED:
        raise ValueError(f"a profile has room for {MOST_PROFILED} clusters, not {k}; use describe")
    described = result.describe(data)
    columns = list(described.importance)[:max_columns]
    if not columns:
        raise ValueError(f"metric={result._metric.name!r} has no columns to make a profile of")
    deviations = np.array([described.deviations[name] for name in columns])
    cells = [described._profile[name] for name in columns]
    captions = captions_of(names, data, result, "cluster ")
    heads = [
        f"{caption}\n{size:,} rows" for caption, size in zip(captions, described.sizes, strict=True)
    ]
    titles = [f"{column_title(name)}  {described.importance[name]:.0%}" for name in columns]

    letters = max(len(line) for row in [heads, *cells] for text in row for line in text.split("\n"))
    width = 1.5 + _INCHES_A_LETTER * (k * (letters + 2) + max(map(len, titles)))
    ax = axes_to_draw_on(ax, (max(width, 5), max(1.2 + 0.38 * len(columns), 2.8)))
    image = ax.imshow(deviations, cmap="RdBu_r", vmin=-_DARKEST, vmax=_DARKEST, aspect="auto")
    for (row, cluster), deviation in np.ndenumerate(deviations):
        ink = "white" if abs(deviation) > 0.6 * _DARKEST else INK
        ax.text(
            cluster,
            row,
            cells[row][cluster],
            ha="center",
            va="center",
            fontsize=9,
            color=ink,
            **LITERAL,
        )
    ax.set_xticks(range(k), heads, fontsize=9, **LITERAL)
    ax.set_yticks(range(len(columns)), titles, fontsize=9, **LITERAL)
    ax.xaxis.tick_top()
    for tick, colour in zip(ax.get_xticklabels(), cluster_colours(k), strict=True):
        tick.set_bbox({"boxstyle": "round,pad=0.25", "fc": "white", "ec": colour})
    ax.tick_params(length=0, pad=7)
    ax.spines[:].set_visible(False)
    ax.set_ylabel("column, and its share in deciding", fontsize=9)
    bar = ax.figure.colorbar(image, ax=ax, fraction=0.04, pad=0.02)
    bar.set_label("standard deviations from all rows", fontsize=9)
    return ax
