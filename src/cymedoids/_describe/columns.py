"""How the clusters differ in each column of the data."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cymedoids._display import shorten
from cymedoids._metrics.base import Metric
from cymedoids._metrics.features import has_columns, unit_for_squares
from cymedoids._metrics.gower import GowerMetric
from cymedoids._metrics.gower_cells import Cells
from cymedoids._metrics.gower_types import ASYMMETRIC, NOMINAL, ColumnType, Numeric
from cymedoids._metrics.vectors import VectorMetric
from cymedoids._metrics.whitened import WhitenedMetric
from cymedoids._validation import is_sparse

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
CELLS_AT_ONCE = 1 << 20


@dataclass
class Partition:
    labels: Indices
    weights: Floats
    n_clusters: int

    def only(self, rows: Any) -> Partition:
        return Partition(self.labels[rows], self.weights[rows], self.n_clusters)

    def totals(self, values: Any = 1.0) -> Floats:
        return np.bincount(self.labels, self.weights * values, self.n_clusters).astype(np.float64)

    def groups(self) -> list[Indices]:
        ends = np.bincount(self.labels, minlength=self.n_clusters).cumsum()
        return np.split(np.argsort(self.labels, kind="stable"), ends[:-1])


@dataclass
class Contrasts:
    """Of the clusters with the whole data, in some columns."""

    names: list[Hashable]
    separation: Floats  # [column]: the spread that the clusters remove, as the metric sees it
    deviations: Floats  # [cluster, column]: from the overall mean, in standard deviations
    values: Callable[[int, int], tuple[str, str]]  # a cluster's in a column, and the whole data's


def contrast_columns(metric: Metric, data: Any, rows: Any, partition: Partition) -> Contrasts:
    if isinstance(metric, GowerMetric):
        return _joined(list(_mixed(metric, data, rows, partition)), partition)
    if not (isinstance(metric, VectorMetric) and has_columns(metric)):
        return _joined([], partition)
    names: list[Hashable] = list(range(rows.shape[1]))
    if metric.name == "haversine":
        names = ["latitude", "longitude"]
    elif metric.names is not None and len(metric.names) == len(names):
        names = list(metric.names)
    if metric.name == "hamming" and not is_sparse(rows):
        alphabet = getattr(metric, "alphabet", None)
        written = np.fromiter(alphabet.states, object)[rows] if alphabet else rows
        columns = zip(names, rows.T, written.T, strict=True)
        return _joined([_categories(*column, partition) for column in columns], partition)
    if isinstance(metric, WhitenedMetric):  # whose rows no longer hold the columns themselves
        rows = metric.read_rows(data, "data")
    return _vectors(metric, names, rows, partition)


def _joined(parts: list[Contrasts], partition: Partition) -> Contrasts:
    """Each part has one column."""
    return Contrasts(
        [part.names[0] for part in parts],
        np.array([part.separation[0] for part in parts]),
        np.hstack([np.empty((partition.n_clusters, 0)), *(part.deviations for part in parts)]),
        lambda cluster, column: parts[column].values(cluster, 0),
    )


def _vectors(
    metric: VectorMetric, names: list[Hashable], rows: Any, partition: Partition
) -> Contrasts:
    if (unit := unit_for_squares(rows)) != 1:
        rows = rows / unit
    seen = _as_compared(metric.name, rows)
    weights, means, variances = _moments(seen, partition)
    overall, between, total = _pooled(weights, means, variances)
    separation = between
    if metric.name == "manhattan":  # which adds differences, not their squares
        separation = np.sqrt(total) - np.sqrt(np.maximum(total - between, 0))
    elif isinstance(metric, WhitenedMetric):
        separation = _ratio(between, total)
    deviations = _ratio(means - overall, np.sqrt(total)) * (weights > 0)
    if seen is not rows:
        weights, means, variances = _moments(rows, partition)
        overall = _pooled(weights, means, variances)[0]
    shown = np.vstack([means, overall]) * unit
    if metric.scaling is not None:
        shown = shown * metric.scaling.spreads + metric.scaling.centres
    for column, origin in metric.origins.items():
        shown[:, column] += origin
    return Contrasts(names, separation, deviations, lambda c, j: _numbers(*shown[[c, -1], j]))


def _as_compared(metric: str, rows: Any) -> Any:
    if metric in ("jaccard", "dice"):
        return (rows != 0).astype(np.float32)
    if metric == "correlation":
        rows = rows - rows.mean(axis=1, keepdims=True)
    if metric not in ("cosine", "correlation"):
        return rows
    rows = rows.astype(np.result_type(rows.dtype, np.float32), copy=False)
    lengths = np.sqrt(np.asarray((rows * rows).sum(axis=1))).reshape(-1, 1)
    unit_rows = rows * _ratio(np.ones(lengths.shape), lengths).astype(rows.dtype)
    return unit_rows.tocsr() if is_sparse(rows) else unit_rows


def _moments(rows: Any, partition: Partition) -> tuple[Floats, Floats, Floats]:
    """The weight of the values, their mean and their variance, each by [cluster, column]."""
    weights, sums, squares = np.zeros((3, partition.n_clusters, rows.shape[1]))
    # Squares of values far from zero would lose their differences.
    origin = 0 if is_sparse(rows) else np.nan_to_num(np.fmin.reduce(rows[:1000], 0, np.float64))
    step = rows.shape[0] if is_sparse(rows) else max(CELLS_AT_ONCE // rows.shape[1], 1)
    for cluster, members in enumerate(partition.groups()):
        for start in range(0, len(members), step):
            some = members[start : start + step]
            values, row_weights = rows[some].astype(np.float64), partition.weights[some]
            if is_sparse(rows):
                weights[cluster] += row_weights.sum()
            else:
                weights[cluster] += row_weights @ ~np.isnan(values)
                values = np.nan_to_num(values - origin, copy=False)
            sums[cluster] += row_weights @ values
            squares[cluster] += row_weights @ (values * values)
    means = _ratio(sums, weights)
    variances = np.maximum(_ratio(squares, weights) - means**2, 0)
    return weights, np.where(weights > 0, means + origin, np.nan), variances


def _pooled(weights: Floats, means: Floats, variances: Floats) -> tuple[Floats, Floats, Floats]:
    """Each column's mean, its variance between the clusters, and its whole variance."""
    shares = _ratio(weights, weights.sum(axis=0))
    first = np.nan_to_num(np.fmin.reduce(means, 0))  # so that a constant column's mean is exact
    overall = first + np.nansum(shares * (means - first), axis=0)
    between = np.nansum(shares * (means - overall) ** 2, axis=0)
    return overall, between, between + (shares * variances).sum(axis=0)


def _mixed(
    metric: GowerMetric, data: Any, rows: Floats, partition: Partition
) -> Iterator[Contrasts]:
    """Gower adds up absolute differences and mismatches, so those are its measures of spread."""
    table, column_weights = metric.cells(data, "data"), metric.parameters[1::2]
    for (name, kind), values, weight in zip(
        metric.types.items(), rows.T, column_weights, strict=True
    ):
        cells = table[name]
        filled = partition.only(cells.rows)
        if kind.comparison in (NOMINAL, ASYMMETRIC):
            part = _categories(name, values[cells.rows], cells.values, filled)
        else:
            part = _measurements(kind, cells, values[cells.rows], filled)
        part.separation *= weight * filled.weights.sum() / partition.weights.sum()
        yield part


def _measurements(
    kind: ColumnType, cells: Cells, values: Floats, partition: Partition
) -> Contrasts:
    if not partition.weights.sum():
        return _unfilled(cells.name, partition)
    weights, means, variances = _moments(values[:, None], partition)
    overall, _, total = _pooled(weights, means, variances)
    order = np.argsort(values, kind="stable")
    groups = [*(order[group] for group in partition.only(order).groups()), order]
    spreads = np.array([_mean_difference(values[g], partition.weights[g]) for g in groups])
    separation = spreads[-1] - _ratio(weights[:, 0] @ spreads[:-1], weights.sum())

    def typical(group: Indices) -> Any:
        """A plain number's mean; of a date, a level or a logarithmic value, the median."""
        group_weights = partition.weights[group]
        if type(kind) is Numeric and cells.values.dtype.kind in "fiu":
            return float(np.average(cells.values[group], weights=group_weights))
        return cells.values[group[group_weights.cumsum().searchsorted(group_weights.sum() / 2)]]

    of_all = typical(order)

    def texts(cluster: int, _: int) -> tuple[str, str]:
        if not weights[cluster, 0]:
            return "", ""
        pair = typical(groups[cluster]), of_all
        return _numbers(*pair) if isinstance(pair[0], float) else (_text(pair[0]), _text(pair[1]))

    deviations = _ratio(means - overall, np.sqrt(total))
    return Contrasts([cells.name], np.array([max(separation, 0.0)]), deviations, texts)


def _mean_difference(ascending: Floats, weights: Floats) -> float:
    """The mean absolute difference between two values: each step counts for the pairs across it."""
    below = _ratio(weights.cumsum(), weights.sum())[:-1]
    return float(2 * np.sum(np.diff(ascending) * below * (1 - below)))


def _categories(
    name: Hashable, values: NDArray[Any], written: NDArray[Any], partition: Partition
) -> Contrasts:
    """A cluster is told by the category in which it is furthest ahead of the whole data."""
    if not partition.weights.sum():
        return _unfilled(name, partition)
    _, examples, codes = np.unique(values, return_index=True, return_inverse=True)
    overall = np.bincount(codes, partition.weights) / partition.weights.sum()
    leading, shares = np.zeros(partition.n_clusters, np.intp), np.zeros(partition.n_clusters)
    deviations, agreement = np.zeros((2, partition.n_clusters))
    for cluster, group in enumerate(partition.groups()):
        weights = np.bincount(codes[group], partition.weights[group], len(overall))
        if weights.any():
            own = weights / weights.sum()
            best = leading[cluster] = np.argmax(own - overall)
            spread = np.sqrt(max(overall[best] * (1 - overall[best]), 0))
            deviations[cluster] = _ratio(own[best] - overall[best], spread)
            shares[cluster], agreement[cluster] = own[best], own @ own
    separation = np.average(agreement, weights=partition.totals()) - overall @ overall

    def texts(cluster: int, _: int) -> tuple[str, str]:
        category = _text(written[examples[leading[cluster]]])
        return f"{category} {shares[cluster]:.0%}", f"{overall[leading[cluster]]:.0%}"

    return Contrasts([name], np.array([max(separation, 0.0)]), deviations[:, None], texts)


def _unfilled(name: Hashable, partition: Partition) -> Contrasts:
    return Contrasts([name], np.zeros(1), np.zeros((partition.n_clusters, 1)), lambda *_: ("", ""))


def _ratio(above: Any, below: Any) -> Floats:
    """0 where it is not defined."""
    with np.errstate(all="ignore"):
        return np.where(np.isfinite(ratio := np.divide(above, below)), ratio, 0.0)


def _numbers(first: float, second: float) -> tuple[str, str]:
    """With three digits, or as many more as tell them apart."""
    texts = ((format_number(first, n), format_number(second, n)) for n in range(3, 16))
    fallback = format_number(first), format_number(second)
    return next((pair for pair in texts if pair[0] != pair[1]), fallback)


def format_number(value: float, digits: int = 3) -> str:
    return f"{value:,.0f}" if 10**digits - 0.5 <= abs(value) < 1e15 else f"{value:,.{digits}g}"


def _text(cell: Any) -> str:
    if isinstance(cell, np.datetime64):
        return str(np.datetime_as_string(cell, "auto"))
    if isinstance(cell, np.timedelta64):
        return str(cell.astype("m8[us]").item())
    return f"{cell:g}" if isinstance(cell, float | np.floating) else shorten(str(cell))
