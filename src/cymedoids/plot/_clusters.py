"""Clusters and their medoids in two dimensions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from .._metrics.frames import column_names, is_table, read_numbers, select_columns
from .._metrics.warping import WarpingMetric
from .._result import Clustering
from .._validation import check_integer, check_not_dask
from ._projection import project
from ._rows import captions_of, in_memory, read_again, rows_to_show
from ._series import series
from ._style import INK, LITERAL, MUTED, axes_to_draw_on, cluster_colours

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Floats = NDArray[np.float64]

_MOST_NAMED = 25
IN_OWN_UNITS = ("euclidean", "sqeuclidean", "manhattan", "chebyshev", "minkowski")


def clusters(
    data: Any,
    result: Clustering,
    *,
    xy: Any = None,
    sites: Any = None,
    names: Sequence[object] | None = None,
    max_points: int = 5000,
    ax: Axes | None = None,
) -> Axes:
    """Draw the rows in their clusters' colours with the medoids marked, and return the axes.

    Two features are drawn as they are. Other data is projected so that distances in the picture
    resemble those under the result's metric, at 300 distances for each point drawn. Series are
    drawn as by `series`, and costs as a map of customers and sites.

    >>> ax = plot.clusters(data, kmedoids(data, 5))

    Args:
        data: What was clustered.
        result: From `kmedoids`, `sfc` or `choose_k`, or a fitted estimator.
        xy: Positions to use instead: the names of two of the data's columns, or an array, a data
            frame or a dict with two columns. metric="costs" needs them, for the customers.
        sites: Under metric="costs", the sites' positions, unless the sites are the customers.
            They may also come with `xy`, as the pair (customers, sites).
        names: A name for each row or for each cluster, written beside the medoids after the
            cluster's number. None is as in `describe`. More than 25 medoids go unnamed.
        max_points: About the most rows to draw; beyond it they are sampled.
        ax: None makes a new figure.
    """
    result = in_memory(data, result)
    check_not_dask("xy", xy)
    max_points = check_integer("max_points", max_points, 1)
    metric, k = result._metric, len(result.medoids)
    if xy is None and isinstance(metric, WarpingMetric):
        return series(data, result, names=names, ax=ax)
    shown = rows_to_show(result, max_points)
    axis_names: list[str] | None
    if metric.name == "costs":
        positions, sites, axis_names = _customers_and_sites(data, result, xy, sites)
        positions, centres = positions[shown], sites[result.medoids]
    elif sites is not None:
        raise ValueError(f"sites needs metric='costs', not {metric.name!r}")
    else:
        positions, axis_names = _positions(data, result, xy, shown)
        order = np.argsort(shown)
        centres = positions[order[np.searchsorted(shown, result.medoids, sorter=order)]]
    captions, colours, labels = (
        captions_of(names, data, result),
        cluster_colours(k),
        result.labels[shown],
    )

    ax = axes_to_draw_on(ax, (7.5, 5))
    size = float(np.clip(600 / np.sqrt(len(shown)), 6, 45))
    if (labels < 0).any():
        x, y = positions[labels < 0].T
        ax.scatter(x, y, size, MUTED, marker="x", linewidths=0.8)
        positions, labels = positions[labels >= 0], labels[labels >= 0]
    x, y = positions.T
    ax.scatter(x, y, size, colours[labels], alpha=0.55, linewidths=0)
    marker, size = "o" if sites is None else "s", 120 if k <= _MOST_NAMED else 40
    x, y = centres.T
    ax.scatter(x, y, size, colours, marker=marker, edgecolors=INK, linewidths=1.6, zorder=3)
    if sites is not None:
        _draw_routes(ax, positions, centres[labels], colours[labels])
        x, y = np.delete(sites, result.medoids, axis=0).T
        ax.scatter(x, y, 25, marker="s", facecolors="none", edgecolors=MUTED, linewidths=0.8)
    if axis_names is None:
        ax.set(xticks=[], yticks=[])
        ax.set_aspect("equal", adjustable="datalim")
        axis_names = [f"principal coordinate {i} ({metric.name})" for i in (1, 2)]
    ax.set_xlabel(axis_names[0], **LITERAL)
    ax.set_ylabel(axis_names[1], **LITERAL)
    if len(shown) < len(result.labels):
        ax.set_title(f"{len(shown):,} of {len(result.labels):,} rows", loc="right", fontsize=9)
    if k <= _MOST_NAMED:
        from ._labels import write_labels

        write_labels(ax, captions, centres, colours)
    return ax


def _draw_routes(ax: Axes, customers: Floats, their_sites: Floats, colours: Floats) -> None:
    from matplotlib.collections import LineCollection

    routes = list(np.stack([customers, their_sites], axis=1))
    ax.add_collection(LineCollection(routes, colors=colours, lw=0.5, alpha=0.25, zorder=0))


def _customers_and_sites(
    data: Any, result: Clustering, xy: Any, sites: Any
) -> tuple[Floats, Floats, list[str]]:
    distances = read_again(data, result).distances
    n, n_sites = distances.n_points, distances.n_candidates
    if isinstance(xy, tuple) and len(xy) == 2 and (is_table(xy[0]) or np.ndim(xy[0]) == 2):
        xy, sites = xy
    if xy is None or (sites is None and n != n_sites):
        raise ValueError(
            "under metric='costs' nothing has a position; pass the customers' as xy and the "
            "sites' as sites"
        )
    sites = xy if sites is None else sites
    if is_table(xy) and is_table(sites) and set(column_names(xy)) == set(column_names(sites)):
        sites = select_columns(sites, column_names(xy), "sites")
    return _read_xy("xy", xy, n), _read_xy("sites", sites, n_sites), _axis_names(xy)


def _positions(
    data: Any, result: Clustering, xy: Any, shown: NDArray[np.intp]
) -> tuple[Floats, list[str] | None]:
    """Return where the shown rows are, and the axes' names unless they are a projection's."""
    if isinstance(xy, list | tuple) and len(xy) == 2 and all(map(np.isscalar, xy)):
        xy = _named_columns(data, xy)
    if xy is not None:
        return _read_xy("xy", xy, len(result.labels))[shown], _axis_names(xy)
    metric, rows, _ = read_again(data, result)
    if metric.name == "haversine":
        return rows[shown, ::-1].astype(np.float64), ["longitude", "latitude"]
    if metric.name in IN_OWN_UNITS and isinstance(rows, np.ndarray) and rows.shape[1] == 2:
        positions = rows[shown].astype(np.float64)
        if (scaling := getattr(metric, "scaling", None)) is not None:
            positions = positions * scaling.spreads + scaling.centres
        return positions, list(map(str, getattr(metric, "names", None) or _axis_names(rows)))
    return project(metric, rows, shown), None


def _named_columns(data: Any, names: Sequence[Any]) -> Any:
    if is_table(data):
        return select_columns(data, names, "data")
    if not all(isinstance(name, int | np.integer) for name in names):
        raise ValueError(f"xy names the columns {names}, but those of data have only positions")
    return {f"feature {column}": np.asarray(data)[:, column] for column in names}


def _read_xy(argument: str, xy: Any, n_rows: int) -> Floats:
    """A row with a missing value is not drawn."""
    positions = (
        read_numbers(xy, argument, allow_missing=True)[1] if is_table(xy) else np.asarray(xy)
    )
    if positions.shape != (n_rows, 2):
        raise ValueError(f"{argument} must have shape ({n_rows}, 2), not {positions.shape}")
    return positions.astype(np.float64)


def _axis_names(xy: Any) -> list[str]:
    return list(map(str, column_names(xy))) if is_table(xy) else ["feature 0", "feature 1"]
