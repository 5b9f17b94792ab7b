"""What the solvers return."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from cymedoids._core.assignment import nearest_medoids
from cymedoids._core.runtime.call import Call
from cymedoids._core.source.handle import Distances
from cymedoids._metrics.base import Metric
from cymedoids._metrics.matrices import MatrixMetric
from cymedoids._pairwise import as_matrix
from cymedoids._validation import check_threads, is_dask
from cymedoids.state import Stored


def relative_gap(loss: float, lower_bound: float) -> float:
    return (loss - lower_bound) / loss if loss > lower_bound else 0.0


def nearest(
    distances: Distances, columns: NDArray[np.intp], threads: int
) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """Each point's nearest of some candidates, as a position in `columns`, and its distance."""
    labels = np.empty(distances.n_points, np.intp)
    costs = np.empty(distances.n_points)
    nearest_medoids(Call(threads), distances, columns, labels, costs)
    return labels, costs


@dataclass(eq=False, kw_only=True)
class Clustering(Stored):
    """Medoids, and the points that each stands for.

    Attributes:
        medoids: The medoids' row indices; under metric="costs", their column indices.
        labels: Each point's cluster, from 0 to k - 1. `labels[medoids[c]] == c`. For Dask data,
            a lazy Dask array.
        loss: The sum of weight × the distance from each point to its medoid.
        method: The method that ran.
        n_iter: Its number of rounds.
        n_swaps: How often it replaced a medoid.
        converged: False if `max_iter` or `time_limit` stopped it. For "exact", True means that
            the loss is proven to be the lowest.
        lower_bound: A proven bound on the lowest possible loss, or None.
    """

    medoids: NDArray[np.intp]
    labels: NDArray[np.intp] = field(repr=False)
    loss: float
    method: str
    n_iter: int
    n_swaps: int
    converged: bool
    lower_bound: float | None
    _metric: Metric = field(repr=False)
    _medoid_rows: Any = field(repr=False)

    _stored_names: ClassVar = {"_metric": "metric", "_medoid_rows": "medoid_rows"}

    @property
    def sizes(self) -> NDArray[np.intp]:
        """The number of points in each cluster."""
        return np.asarray(np.bincount(self.labels, minlength=len(self.medoids)))

    @property
    def gap(self) -> float | None:
        """(loss - lower_bound) / loss, the most that other medoids could save, if it is known."""
        return None if self.lower_bound is None else relative_gap(self.loss, self.lower_bound)

    def predict(self, new: Any, *, n_threads: int | None = None) -> NDArray[np.intp]:
        """Return the cluster of the nearest medoid for each new row, at k distances a row.

        After a fit on a matrix, `new` holds distances: to all the candidates, or to the medoids.
        Dask data gets a lazy Dask array.

        >>> kmedoids([[0], [1], [9], [10]], 2, method="pam").predict([[8], [2]])
        array([1, 0])
        """
        if is_dask(new):
            from cymedoids._dask import lazy_labels

            return lazy_labels(self, new)  # type: ignore[no-any-return]
        return self._nearest(new, n_threads)[0]

    def _nearest(
        self, new: Any, n_threads: int | None
    ) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
        threads = check_threads(n_threads)
        return nearest(*self._metric.to_medoids(new, self._medoid_rows, threads), threads)

    def _to_medoids(self, new: Any, n_threads: int | None) -> NDArray[np.floating[Any]]:
        threads = check_threads(n_threads)
        distances, columns = self._metric.to_medoids(new, self._medoid_rows, threads)
        if isinstance(self._metric, MatrixMetric):  # the other columns need not be copied
            distances, _ = self._metric.to_medoids(np.asarray(new)[:, columns], columns, threads)
        return as_matrix(distances, Call(threads))

    def _without_labels(self) -> Clustering:
        """What another process needs to predict."""
        return replace(self, labels=np.empty(0, np.intp))
