"""Clusters and their medoids in two dimensions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from .._result import Clustering
from .._validation import check_integer, check_not_dask, is_dask
from ._projection import project
from ._style import INK, LITERAL, axes_to_draw_on, cluster_colours

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_NAMED = 25
_FEWEST_SHOWN = 20  # of a cluster, so that a small one does not vanish from a sample
IN_OWN_UNITS = ("euclidean", "sqeuclidean", "manhattan", "chebyshev", "minkowski")


def clusters(
    data: Any,
    result: Clustering,
    *,
    xy: Any = None,
    names: Sequence[object] | None = None,
    max_points: int = 5000,
    ax: Axes | None = None,
) -> Axes:
    """Draw the rows in their clusters' colours with the medoids marked, and return the axes.

    Two features are drawn as they are. Other data is projected so that distances in the picture
    resemble those under the result's metric, at 300 distances for each point drawn.

    >>> ax = plot.clusters(data, kmedoids(data, 5))

    Args:
        data: What was clustered.
        result: From `kmedoids` or `sfc`, or the `best` of `choose_k`.
        xy: Positions to use instead: two columns of an array, a data frame or a dict.
        names: A name for each row or for each cluster, written beside the medoids. None numbers
            the clusters. More than 25 medoids go unnamed.
        max_points: About the most rows to draw; beyond it they are sampled.
        ax: None makes a new figure.
    """
    if not isinstance(result, Clustering):
        raise TypeError(f"result must come from kmedoids or sfc, not be a {type(result).__name__}")
    if result._metric.name == "costs":
        raise ValueError("under metric='costs' the medoids are not rows, so they have no position")
    check_not_dask("data", data)
    check_not_dask("xy", xy)
    if is_dask(result.labels):  # the data fits in memory, and so they do
        result = replace(result, labels=np.asarray(result.labels))
    k = len(result.medoids)
    captions = _captions(names, result)
    shown = _rows_to_show(result, check_integer("max_points", max_points, 1))
    positions, axis_names = _positions(data, result, xy, shown)
    order = np.argsort(shown)
    centres = positions[order[np.searchsorted(shown, result.medoids, sorter=order)]]
    colours = cluster_colours(k)

    ax = axes_to_draw_on(ax, (7.5, 5))
    size = float(np.clip(600 / np.sqrt(len(shown)), 6, 45))
    x, y = positions.T
    ax.scatter(x, y, size, colours[result.labels[shown]], alpha=0.55, linewidths=0)
    x, y = centres.T
    ax.scatter(x, y, 120 if k <= _MOST_NAMED else 40, colours, edgecolors=INK, linewidths=1.6)
    if k <= _MOST_NAMED:
        _write_names(ax, captions, centres, colours)
    if axis_names is None:
        ax.set(xticks=[], yticks=[])
        ax.set_aspect("equal", adjustable="datalim")
        axis_names = [f"principal coordinate {i} ({result._metric.name})" for i in (1, 2)]
    ax.set_xlabel(axis_names[0], **LITERAL)
    ax.set_ylabel(axis_names[1], **LITERAL)
    if len(shown) < len(result.labels):
        ax.set_title(f"{len(shown):,} of {len(result.labels):,} rows", loc="right", fontsize=9)
    return ax


def _captions(names: Sequence[object] | None, result: Clustering) -> list[str]:
    n, k = len(result.labels), len(result.medoids)
    if names is None:
        return [str(cluster) for cluster in range(k)]
    if len(names) not in (n, k):
        raise ValueError(f"names has {len(names)} items; give one a row ({n}) or a cluster ({k})")
    listed = list(names)
    return [str(listed[i]) for i in (range(k) if len(names) == k else result.medoids)]


def _rows_to_show(result: Clustering, max_points: int) -> NDArray[np.intp]:
    """A sample with the medoids, shuffled so that no cluster is drawn on top of the others."""
    rng = np.random.default_rng(0)
    n, sizes = len(result.labels), np.maximum(result.sizes, 1)
    fewest = min(_FEWEST_SHOWN, max_points / len(sizes))
    chosen = rng.random(n) < np.maximum(max_points / n, fewest / sizes)[result.labels]
    chosen[result.medoids] = True
    return rng.permutation(np.flatnonzero(chosen))


def _positions(
    data: Any, result: Clustering, xy: Any, shown: NDArray[np.intp]
) -> tuple[NDArray[np.float64], list[str] | None]:
    """Return where the shown rows are, and the axes' names unless they are a projection's."""
    n, metric = len(result.labels), result._metric
    if xy is not None:
        positions = (
            np.column_stack(list(xy.values())) if isinstance(xy, Mapping) else np.asarray(xy)
        )
        if positions.shape != (n, 2):
            raise ValueError(f"xy must have shape ({n}, 2), not {positions.shape}")
        return positions[shown].astype(np.float64), _column_names(xy)
    rows = metric.read(data, "data")
    n_rows = metric.distances(rows, None, 1).n_points
    if n_rows != n:
        raise ValueError(f"data has {n_rows} rows, but the result has {n}; pass what was clustered")
    if metric.name == "haversine":
        return rows[shown, ::-1].astype(np.float64), ["longitude", "latitude"]
    if metric.name in IN_OWN_UNITS and isinstance(rows, np.ndarray) and rows.shape[1] == 2:
        return rows[shown].astype(np.float64), _column_names(data)
    return project(metric, rows, shown), None


def _column_names(table: Any) -> list[str]:
    if isinstance(table, Mapping):
        return list(map(str, table))
    names = getattr(table, "column_names", getattr(table, "columns", ["feature 0", "feature 1"]))
    return list(map(str, names))


def _write_names(
    ax: Axes, captions: list[str], centres: NDArray[np.float64], colours: NDArray[np.float64]
) -> None:
    """Put each name above its medoid, or below where another medoid is in the way."""
    spots = centres / np.maximum(ax.dataLim.size, np.finfo(float).tiny)
    for caption, centre, spot, colour in zip(captions, centres, spots, colours, strict=True):
        dx, dy = (spots - spot).T
        reach = 0.02 + 0.01 * max(map(len, caption.split("\n")))
        below = ((np.abs(dx) < reach) & (dy > 0) & (dy < 0.1)).any()
        ax.annotate(
            caption,
            tuple(centre),
            xytext=(0, -11 if below else 11),
            textcoords="offset points",
            ha="center",
            va="top" if below else "bottom",
            fontsize=9,
            color=INK,
            bbox={"boxstyle": "round,pad=0.25", "fc": "white", "ec": colour, "alpha": 0.9},
            **LITERAL,
        )
