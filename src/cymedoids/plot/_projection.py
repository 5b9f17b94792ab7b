"""Positions in a plane whose distances resemble the data's own."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._core.runtime.call import Call
from .._metrics.base import Metric
from .._pairwise import as_matrix
from .._validation import check_threads

_LANDMARKS = 300


def project(metric: Metric, rows: Any, shown: NDArray[np.intp]) -> NDArray[np.float64]:
    """Classical scaling of some landmarks, and every row placed by its distances to them.

    De Silva and Tenenbaum's landmark MDS. `shown` must be in random order.
    """
    distances = _distances(metric, rows, shown, shown[:_LANDMARKS]).astype(np.float64)
    if np.isinf(distances).any():
        raise ValueError("rows with forbidden pairs have no place in a plane; pass positions as xy")
    distances /= distances.max() or 1
    squared = distances if metric.name == "sqeuclidean" else distances**2
    among = squared[: squared.shape[1]]
    among = (among + among.T) / 2
    means = among.mean(axis=0)
    values, vectors = np.linalg.eigh((means + means[:, None] - means.mean() - among) / 2)
    positions = np.zeros((len(shown), 2))
    for axis, (value, vector) in enumerate(zip(values[:-3:-1], vectors.T[:-3:-1], strict=False)):
        if value > 1e-9 * values[-1] and value > 0:  # data on a line has no second direction
            sign = np.sign(vector[np.abs(vector).argmax()])
            positions[:, axis] = (means - squared) @ vector * sign / (2 * np.sqrt(value))
    return positions


def _distances(
    metric: Metric, rows: Any, points: NDArray[np.intp], landmarks: NDArray[np.intp]
) -> NDArray[Any]:
    if metric.name != "precomputed":
        threads = check_threads(None)
        source = metric.distances(metric.take(rows, points), metric.take(rows, landmarks), threads)
        return as_matrix(source, Call(threads))
    if rows.ndim == 2:
        return np.asarray(rows[np.ix_(points, landmarks)])
    n = metric.distances(rows, None, 1).n_points
    i, j = np.minimum.outer(points, landmarks), np.maximum.outer(points, landmarks)
    return np.where(i == j, 0, rows[n * i - i * (i + 1) // 2 + j - i - 1])
