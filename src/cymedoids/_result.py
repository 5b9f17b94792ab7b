"""What the solvers return."""

from __future__ import annotations

import copy
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from cymedoids._core.own_distances import distances_to_own
from cymedoids._core.runtime.call import Call
from cymedoids._metrics import Dataset, load_with
from cymedoids._metrics.base import Metric
from cymedoids._metrics.matrices import MatrixMetric
from cymedoids._predictor import Predictor
from cymedoids._validation import check_not_dask, check_threads, check_weights, is_dask
from cymedoids.state import Stored

if TYPE_CHECKING:
    from collections.abc import Sequence

    from cymedoids._archive import Path
    from cymedoids._describe.description import Description

MOST_ITEMS_SHOWN = 10


def relative_gap(loss: float, lower_bound: float) -> float:
    return (loss - lower_bound) / loss if loss > lower_bound else 0.0


@dataclass(eq=False, repr=False, kw_only=True)
class Clustering(Stored):
    """Medoids, and the points that each stands for.

    Attributes:
        medoids: The medoids' row indices; under metric="costs", their column indices.
        labels: Each point's cluster, from 0 to k - 1. `labels[medoids[c]] == c`. An outlier's
            is -1. For Dask data, a lazy Dask array.
        distances: Each point's distance to its medoid, also lazy for Dask data; an outlier's is to
            the nearest. None in a result that was pickled by 0.1.0.
        loss: The sum of weight × the distance from each point to its medoid, and any opening costs.
        method: The method that ran.
        n_iter: Its number of rounds.
        n_swaps: How often it replaced a medoid.
        reading: If the command made it, the "columns" that it read, those of "dates" among
            them, and its marks for "missing" cells.
        converged: False if `max_iter` or `time_limit` stopped it. For "exact", True means that
            the loss is proven to be the lowest.
        lower_bound: A proven bound on the lowest possible loss, or None.
        outlier_distance, opening_costs: Those of the fit, with one cost a candidate; or None.
        loads: Under `min_size` or `max_size`, each cluster's total demand; otherwise None.
    """

    medoids: NDArray[np.intp]
    labels: NDArray[np.intp]
    distances: NDArray[np.float64] | None = None
    loss: float
    method: str
    n_iter: int
    n_swaps: int
    reading: dict[str, list[str]] | None = None
    converged: bool
    lower_bound: float | None
    outlier_distance: float | None = None
    opening_costs: NDArray[np.float64] | None = None
    loads: NDArray[np.float64] | None = None
    _free_k: bool = False
    _metric: Metric
    _medoid_rows: Any
    _weights: NDArray[np.float64] | None = None

    _stored_names: ClassVar = {
        "_metric": "metric",
        "_medoid_rows": "medoid_rows",
        "_weights": "weights",
        "_free_k": "free_k",
    }

    @property
    def sizes(self) -> NDArray[np.intp]:
        """The number of points in each cluster."""
        return np.asarray(np.bincount(self.labels + 1, minlength=len(self.medoids) + 1))[1:]

    @property
    def gap(self) -> float | None:
        """(loss - lower_bound) / loss, the most that other medoids could save, if it is known."""
        return None if self.lower_bound is None else relative_gap(self.loss, self.lower_bound)

    def predict(self, new: Any, *, n_threads: int | None = None) -> NDArray[np.intp]:
        """Return the cluster of the nearest medoid for each new row, at k distances a row.

        After a fit on a matrix, `new` holds distances: to all the candidates, or to the medoids.
        Dask data gets a lazy Dask array. Limits on the clusters' sizes play no part here.

        >>> kmedoids([[0], [1], [9], [10]], 2, method="pam").predict([[8], [2]])
        array([1, 0])
        """
        if is_dask(new):
            from cymedoids._dask.predictions import lazy_labels

            return lazy_labels(self._predictor, new)  # type: ignore[no-any-return]
        return self._predictor.nearest(new, n_threads)[0]

    def describe(
        self, data: Any, *, names: Sequence[object] | None = None, sample_weight: Any = None
    ) -> Description:
        """Return a table of what each cluster is, and of the columns that decide the clustering.

        It costs a pass over the data, and under Gower a sort of each column.

        >>> ages = {"age": [20, 22, 24, 60, 62, 64]}
        >>> kmedoids(ages, 2).describe(ages).traits
        [{'age': '22 (all 42)'}, {'age': '62 (all 42)'}]

        Args:
            data: What was clustered.
            names: A name for each row or each cluster. None takes a data frame's index, or a
                column that only names the rows.
            sample_weight: None is the weights of the fit, except on large Dask data.
        """
        from cymedoids._describe.columns import Partition, contrast_columns
        from cymedoids._describe.description import Description
        from cymedoids._describe.names import medoid_names

        threads, labels = check_threads(None), np.asarray(self.labels)
        metric, rows, source = self._reload(data, threads, sample_weight)
        weights = np.ones(len(labels)) if source.weights is None else source.weights
        inside = labels >= 0  # an outlier counts as a member of the first cluster without weight
        partition = Partition(labels * inside, weights * inside, len(self.medoids))
        distances = self.distances
        if distances is None:
            distances = distances_to_own(Call(threads), source, self.medoids, labels)
        return Description(
            self.medoids,
            medoid_names(names, data, metric, self.medoids, source.n_candidates),
            partition,
            self.sizes,
            np.nan_to_num(np.asarray(distances), posinf=0) * inside,  # inf only without weight
            contrast_columns(metric, data, rows, partition),
            metric.left_out,
        )

    def save(self, path: Path) -> None:
        """Write the result to a file for `load`: arrays and JSON, whole or not at all.

        It holds all that `predict` needs, including the medoids' rows, and no other row's values.
        A file of that name is replaced. A result whose metric is a function cannot be saved.
        """
        from cymedoids import _archive

        computed = copy.copy(self)
        if is_dask(self.labels):
            computed.labels = np.asarray(self.labels)
            computed.distances = None if self.distances is None else np.asarray(self.distances)
        _archive.write(computed, path)

    def __repr__(self) -> str:
        parts = [
            f"k={len(self.medoids)}",
            f"rows={len(self.labels)}" if not is_dask(self.labels) else "on Dask",
        ]
        if len(self.medoids) <= MOST_ITEMS_SHOWN:
            parts.append(f"medoids={self.medoids.tolist()}")
            if not is_dask(self.labels):  # which would have to be computed
                parts.append(f"sizes={self.sizes.tolist()}")
        if self.outlier_distance is not None:
            parts.append(f"outliers={np.count_nonzero(self.labels < 0)}")
        parts += [f"loss={self.loss:.6g}", f"metric={self._metric.name!r}"]
        if hasattr(self, "radius"):
            parts.insert(-2, f"radius={self.radius:.6g}")
        if getattr(self._metric, "scaling", None) is not None:
            parts.append("scale=True")
        if self._metric.left_out:
            parts.append(f"left_out={list(self._metric.left_out)}")
        parts.append(f"method={self.method!r}")
        if self.gap is not None:
            parts.append(f"gap={self.gap:.3g}")
        if not self.converged:
            parts.append("converged=False")
        return f"{type(self).__name__}({', '.join(parts)})"

    def _reload(self, data: Any, threads: int, sample_weight: Any = None) -> Dataset:
        """The data that was clustered, read as it was then."""
        check_not_dask("data", data)
        weights = self._weights if sample_weight is None else sample_weight
        dataset = load_with(copy.copy(self._metric), data, None, threads)
        advice = "pass the data that was clustered, in the same order"
        if (n_rows := dataset.distances.n_points) != len(labels := np.asarray(self.labels)):
            raise ValueError(f"data has {n_rows} rows, but the result has {len(labels)}; {advice}")
        if dataset.distances.n_candidates <= self.medoids.max() or not _are_alike(
            dataset.metric.take(dataset.rows, self.medoids), self._medoid_rows
        ):
            raise ValueError(f"data has other values in the medoids' rows; {advice}")
        if weights is None:
            return dataset
        weighted = dataset.distances.weighted(check_weights(weights, n_rows))
        return dataset._replace(distances=weighted)

    @property
    def _predictor(self) -> Predictor:
        return Predictor(self._metric, self._medoid_rows, len(self.medoids), self.outlier_distance)


def _are_alike(rows: Any, others: Any) -> bool:
    """Only arrays are compared."""
    if not (isinstance(rows, np.ndarray) and isinstance(others, np.ndarray)):
        return True
    return rows.shape != others.shape or np.allclose(rows, others, equal_nan=True)


def result_of(fitted: Any) -> Clustering:
    """A result, or that of a fitted estimator, a choice of k or a certificate."""
    result = getattr(fitted, "result_", getattr(fitted, "best", fitted))
    if not isinstance(result, Clustering):
        raise TypeError(
            "result must come from kmedoids, sfc or choose_k, or be a fitted estimator, not be a "
            f"{type(fitted).__name__}"
        )
    return result


def load(path: Path) -> Clustering:
    """Return the result that `save` or the command's --save wrote. The file cannot run code."""
    from cymedoids import _archive

    result: Clustering = _archive.read(path, _check_whole)
    return result


def _check_whole(result: Any) -> None:
    if not isinstance(result, Clustering):
        raise TypeError(f"it holds a {type(result).__name__}")
    for each in fields(result):
        getattr(result, each.name)
    if len(result.sizes) != len(result.medoids) or np.shape(result._medoid_rows)[0] != len(
        result.medoids
    ):
        raise ValueError("its labels and medoids do not match")
    if result.medoids.min() < 0:
        raise ValueError("a medoid is negative")
    if isinstance(result._metric, MatrixMetric):  # `predict` reads these columns unchecked
        columns = result._medoid_rows
        if columns.min() < 0 or columns.max() >= result._metric.n_candidates:
            raise ValueError("a medoid is outside its matrix")
