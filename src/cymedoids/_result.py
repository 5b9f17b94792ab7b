"""What the solvers return."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from cymedoids._metrics.base import Metric
from cymedoids._predictor import Predictor
from cymedoids._validation import is_dask
from cymedoids.state import Stored


def relative_gap(loss: float, lower_bound: float) -> float:
    return (loss - lower_bound) / loss if loss > lower_bound else 0.0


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
            from cymedoids._dask.predictions import lazy_labels

            return lazy_labels(self._predictor, new)  # type: ignore[no-any-return]
        return self._predictor.nearest(new, n_threads)[0]

    @property
    def _predictor(self) -> Predictor:
        return Predictor(self._metric, self._medoid_rows, len(self.medoids))
