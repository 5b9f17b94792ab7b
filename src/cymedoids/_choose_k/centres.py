"""A cluster's centre: about where its medoid would lie, if that need not be a row."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cymedoids._choose_k.scores import Floats
from cymedoids._metrics import Dataset
from cymedoids._metrics.features import nominal_columns
from cymedoids._sampling import draw_copies

# From a cluster's rows, their weights, and their distances to its medoid.
FindCentre = Callable[[NDArray[Any], Floats, Floats], NDArray[Any]]

ROWS_FOR_MEDIANS = 400


def centre_rule(dataset: Dataset) -> FindCentre | None:
    """None where no formula is known."""
    is_nominal = nominal_columns(dataset.metric, dataset.rows)
    if is_nominal is None:
        return None
    if dataset.metric.name in ("manhattan", "cityblock", "l1", "gower"):
        return partial(_typical_values, is_nominal)
    return _RULES.get(dataset.metric.name)


def _mean(rows: NDArray[Any], weights: Floats, costs: Floats) -> NDArray[Any]:
    shares = (weights / weights.sum()).astype(rows.dtype)
    return np.asarray(np.einsum("i,ij->j", shares, rows))  # BLAS's sums vary with its threads


def _spatial_median(rows: NDArray[Any], weights: Floats, costs: Floats) -> NDArray[Any]:
    """One step of Weiszfeld's method from the medoid, whose own pull must stay finite."""
    floor = np.median(costs) / 2 or costs.max() or 1
    return _mean(rows, weights * (floor / np.maximum(costs, floor)), costs)


def _mean_direction(rows: NDArray[Any], weights: Floats, costs: Floats) -> NDArray[Any]:
    with np.errstate(over="ignore"):  # such a row has no say
        lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    pulls = weights / np.where(lengths > 0, lengths, np.inf)
    return _mean(rows, pulls if pulls.any() else weights, costs)


def _mean_profile(rows: NDArray[Any], weights: Floats, costs: Floats) -> NDArray[Any]:
    return _mean_direction(rows - (rows / rows.shape[1]).sum(axis=1)[:, None], weights, costs)


def _typical_values(
    is_nominal: NDArray[np.bool_], rows: NDArray[Any], weights: Floats, costs: Floats
) -> NDArray[Any]:
    """The median of a measurement, and the commonest of a column's categories."""
    copies = draw_copies(weights, ROWS_FOR_MEDIANS, np.random.default_rng(0))
    ordered = np.sort(rows[copies], axis=0)  # with the gaps last
    places = np.count_nonzero(~np.isnan(ordered), axis=0) // 2
    for column in np.flatnonzero(is_nominal):
        _, firsts, counts = np.unique(
            ordered[:, column], return_index=True, return_counts=True, equal_nan=False
        )
        places[column] = firsts[counts.argmax()]
    return np.asarray(ordered[places, np.arange(len(places))])


_RULES: dict[str, FindCentre] = {
    **dict.fromkeys(("euclidean", "l2", "seuclidean", "mahalanobis"), _spatial_median),
    "sqeuclidean": _mean,
    "cosine": _mean_direction,
    "correlation": _mean_profile,
}
