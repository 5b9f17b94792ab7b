"""Assigning new rows to fitted medoids."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cymedoids._core.assignment import nearest_medoids
from cymedoids._core.runtime.call import Call
from cymedoids._core.source.handle import Distances
from cymedoids._metrics.base import Metric
from cymedoids._metrics.matrices import MatrixMetric
from cymedoids._pairwise import as_matrix
from cymedoids._validation import check_threads, is_sparse


def nearest(
    distances: Distances, columns: NDArray[np.intp], threads: int
) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """Each point's nearest of some candidates, as a position in `columns`, and its distance."""
    labels = np.empty(distances.n_points, np.intp)
    costs = np.empty(distances.n_points)
    nearest_medoids(Call(threads), distances, columns, labels, costs)
    return labels, costs


class Predictor(NamedTuple):
    """The part of a result that new rows need. It is small enough to send to other processes."""

    metric: Metric
    medoid_rows: Any
    n_clusters: int
    outlier_distance: float | None

    def nearest(
        self, new: Any, n_threads: int | None
    ) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
        threads = check_threads(n_threads)
        labels, costs = nearest(*self.metric.to_medoids(new, self.medoid_rows, threads), threads)
        if self.outlier_distance is not None:
            labels[costs > self.outlier_distance] = -1
        elif isinstance(self.metric, MatrixMetric) and np.isinf(costs).any():
            raise ValueError(f"every medoid is forbidden for row {costs.argmax()}")
        return labels, costs

    def costs(self, new: Any, n_threads: int | None) -> NDArray[np.float64]:
        """What each row would add to the loss."""
        return np.minimum(self.nearest(new, n_threads)[1], self.outlier_distance or np.inf)

    def to_medoids(self, new: Any, n_threads: int | None) -> NDArray[np.floating[Any]]:
        threads = check_threads(n_threads)
        distances, columns = self.metric.to_medoids(new, self.medoid_rows, threads)
        if isinstance(self.metric, MatrixMetric):  # the other columns need not be copied
            matrix = new.tocsr() if is_sparse(new) else np.asarray(new)
            distances, _ = self.metric.to_medoids(matrix[:, columns], columns, threads)
        return as_matrix(distances, Call(threads))
