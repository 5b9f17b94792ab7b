"""scikit-learn estimators over `kmedoids`, `cover` and `sfc`."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from importlib import import_module
from inspect import signature
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.utils import _safe_indexing  # public, despite its name
from sklearn.utils.validation import check_is_fitted, validate_data

from cymedoids._choose_k import KChoice, choose_k
from cymedoids._core.source.declarations import DECLARATIONS
from cymedoids._cover import cover
from cymedoids._kmedoids import kmedoids
from cymedoids._metrics import MetricLike, MetricParams, is_function
from cymedoids._metrics.bits import holds_states
from cymedoids._metrics.frames import (
    column_names,
    is_column_of_rows,
    is_table,
    read_numbers,
    records_as_table,
)
from cymedoids._metrics.present import filled_with_nan
from cymedoids._metrics.sparse import summed_rows
from cymedoids._progress import ProgressLike
from cymedoids._result import Clustering
from cymedoids._sfc import sfc
from cymedoids._solving import Indices
from cymedoids._validation import (
    check_not_dask,
    check_not_masked,
    check_numbers,
    check_weights,
    is_dask,
)
from cymedoids.patterns import Patterns
from cymedoids.state import Stored

OBJECT_READERS = ("mixed", "series", "patterns", "states", "strings")
UNEVEN_READERS = ("series", "states", "strings")  # their rows may have any length


def _dask(module: str) -> Any:
    return import_module(f"cymedoids._dask.{module}")


def _take(rows: Any, indices: NDArray[np.intp]) -> Any:
    is_arrow = hasattr(rows, "to_pylist")  # which scikit-learn indexes only from 1.7 on
    return rows.take(indices) if is_arrow else _safe_indexing(rows, indices)


def _is_plain(X: Any) -> bool:
    """An array that scikit-learn would only check and index, at the cost of a small fit."""
    return type(X) is np.ndarray and X.ndim == 2 and X.size > 0 and X.dtype.kind == "f"


@cache
def _parameter_names(estimator: type) -> tuple[str, ...]:
    return tuple(signature(estimator).parameters)


class MedoidEstimator(
    Stored,
    ClassNamePrefixFeaturesOutMixin,  # type: ignore[misc]
    TransformerMixin,  # type: ignore[misc]
    ClusterMixin,  # type: ignore[misc]
    BaseEstimator,  # type: ignore[misc]
):
    """What the estimators share: everything but their parameters and the function they call."""

    metric: MetricLike
    n_threads: int | None

    def _cluster(self, X: Any, sample_weight: Any) -> Clustering:
        raise NotImplementedError

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Cluster X and return the estimator. `y` is ignored."""
        X = self._check_input(X, reset=True)
        self.choice_: KChoice | None = None
        self.result_ = result = self._cluster(X, sample_weight)
        self.labels_ = result.labels
        self.medoid_indices_ = result.medoids
        self.cluster_centers_ = self._medoid_rows(X, result.medoids)
        self.inertia_ = result.loss
        self.n_iter_ = result.n_iter
        self.lower_bound_ = result.lower_bound
        self.n_clusters_ = self._n_features_out = len(result.medoids)
        return self

    def predict(self, X: Any) -> NDArray[np.intp]:
        """Return the cluster of each row's nearest medoid, at k distances a row.

        Limits on the clusters' sizes play no part here, so under them `labels_` can differ.
        """
        X = self._check_input(X, reset=False)
        return self.result_.predict(X, n_threads=self.n_threads)

    def transform(self, X: Any) -> NDArray[np.floating[Any]]:
        """Return each row's distances to the k medoids."""
        X = self._check_input(X, reset=False)
        if is_dask(X):
            return _dask("predictions").lazy_distances(self.result_._predictor, X)  # type: ignore[no-any-return]
        return self.result_._predictor.to_medoids(X, self.n_threads)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Return minus the loss of X under the medoids, so that higher is better."""
        X = self._check_input(X, reset=False)
        if is_dask(X):
            return -float(
                _dask("predictions").total_loss(self.result_._predictor, X, sample_weight)
            )
        costs = self.result_._predictor.costs(X, self.n_threads)
        if sample_weight is not None:
            costs *= check_weights(sample_weight, len(costs))
        return -float(costs.sum())

    def __setstate__(self, fields: dict[str, Any]) -> None:
        """Fill in the parameters and attributes that are newer than the pickle."""
        estimator = next(each for each in (KMedoids, KCenter, SFC) if isinstance(self, each))
        parameters = signature(estimator).parameters
        if "result_" in fields:
            fields = {"n_clusters_": len(fields["result_"].medoids), "choice_": None} | fields
        super().__setstate__({name: each.default for name, each in parameters.items()} | fields)

    def _parameters(self, estimator: type) -> dict[str, Any]:
        """Those that `estimator` declares; `get_params` would add a subclass's own."""
        return {name: getattr(self, name) for name in _parameter_names(estimator)}

    def _takes_objects(self, X: Any) -> bool:
        """Whether the rows need not be vectors of numbers."""
        if self.metric == "hamming" and not is_dask(X):
            return holds_states(X)
        return is_function(self.metric) or self._declared("reader") in OBJECT_READERS

    def _declared(self, fact: str) -> Any:
        """False for a function, or for a name that `fit` will refuse."""
        return getattr(DECLARATIONS.get(str(self.metric)), fact, False)

    def _check_input(self, X: Any, *, reset: bool) -> Any:
        """Record or compare the columns. Only plain arrays of numbers are converted."""
        if reset:
            self.__dict__.pop("n_features_in_", None)
            self.__dict__.pop("feature_names_in_", None)
        else:
            check_is_fitted(self, "result_")
        if issparse(X):
            X = summed_rows(X)
        takes_objects = self._takes_objects(X)
        if not takes_objects:
            X = filled_with_nan(X) if self._declared("gaps") else X
            check_not_masked("X", X)  # scikit-learn would drop the mask
            X = records_as_table(X) if reset else X
            X = check_numbers("X", list(np.asarray(X))) if is_column_of_rows(X) else X
        if not reset and self._reads_its_own_columns(X):
            return X
        has_columns = len(getattr(X, "shape", ())) == 2
        if is_dask(X) and not has_columns:
            return X
        if isinstance(X, Mapping) or (takes_objects and not has_columns):
            return X
        if self.metric == "precomputed" and np.ndim(X) == 1:
            if reset:
                return X  # condensed
            raise ValueError(
                "only fit takes a condensed matrix. Reshape your data to one row of distances for "
                "each point, as scipy.spatial.distance.squareform does"
            )
        library_reads_it = has_columns and not isinstance(X, np.ndarray)  # a frame, sparse or Dask
        library_reads_it |= getattr(getattr(X, "dtype", None), "name", None) == "bfloat16"
        X = validate_data(
            self,
            X,
            reset=reset,
            skip_check_array=library_reads_it or _is_plain(X) or takes_objects,
            allow_nd=self._declared("differences"),
            ensure_all_finite=False,  # the library names the cell, and needs no pass for it
        )
        names = column_names(X) if reset and is_table(X) else []
        if {*map(type, names)} == {str}:  # before 1.9, scikit-learn misses those of Polars 2
            self.feature_names_in_ = np.array(names, object)
        return X

    def _reads_its_own_columns(self, X: Any) -> bool:
        """The metric finds a table's columns by name, and series may have any length."""
        if self._declared("reader") in UNEVEN_READERS:
            return True
        if _is_plain(X):
            return False
        is_record = records_as_table(X, getattr(self, "n_features_in_", 2)) is not X
        return is_record or is_table(X)

    def _medoid_rows(self, X: Any, medoids: NDArray[np.intp]) -> Any:
        if self._declared("reader") == "matrix":
            return None
        if _is_plain(X) or issparse(X) or isinstance(X, Patterns):
            return X[medoids]
        rows: Any
        if isinstance(X, Mapping):
            rows = {name: _take(column, medoids) for name, column in X.items()}
        else:
            rows = _dask("partitions").take_rows(X, medoids) if is_dask(X) else _take(X, medoids)
        if self._takes_objects(X):
            return rows
        return (
            read_numbers(rows, "X", allow_missing=True)[1] if is_table(rows) else np.asarray(rows)
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.metric == "precomputed"
        tags.input_tags.sparse = self._declared("sparse")
        tags.input_tags.allow_nan = self._declared("gaps")
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


class KMedoids(MedoidEstimator):
    """k-medoids clustering. Its parameters and its cost are those of `kmedoids`.

    With n_clusters="auto" they are those of `choose_k`.

    >>> KMedoids(2).fit([[0], [1], [2], [100], [101], [102]]).inertia_
    4.0

    Attributes:
        n_clusters_: The number of clusters.
        choice_: With n_clusters="auto", the `KChoice` with the curve over k; otherwise None.
        labels_: Each row's cluster.
        medoid_indices_: The medoids' row indices.
        cluster_centers_: The medoids' rows; None after a fit on a matrix of distances.
        inertia_: The loss: the weighted sum of the distances to the medoids, not of their squares.
        n_iter_: The number of rounds.
        lower_bound_: With method="exact", a proven bound on the lowest loss; otherwise None.
        result_: The whole `Clustering`, with `converged`, `method` and `gap`.
    """

    def __init__(
        self,
        n_clusters: int | str | None = 8,
        *,
        metric: MetricLike = "euclidean",
        metric_params: MetricParams = None,
        scale: bool = False,
        method: str = "auto",
        init: str | Indices = "auto",
        n_init: int | str = "auto",
        max_iter: int | None = None,
        fixed: Indices | None = None,
        candidates: Any = None,
        opening_cost: Any = None,
        outlier_distance: float | None = None,
        min_size: float | None = None,
        max_size: Any = None,
        demand: Any = None,
        time_limit: float | None = None,
        max_gap: float = 0.0,
        random_state: Any = 0,
        n_threads: int | None = None,
        progress: ProgressLike = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.metric_params = metric_params
        self.scale = scale
        self.method = method
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.fixed = fixed
        self.candidates = candidates
        self.opening_cost = opening_cost
        self.outlier_distance = outlier_distance
        self.min_size = min_size
        self.max_size = max_size
        self.demand = demand
        self.time_limit = time_limit
        self.max_gap = max_gap
        self.random_state = random_state
        self.n_threads = n_threads
        self.progress = progress

    def _cluster(self, X: Any, sample_weight: Any) -> Clustering:
        parameters = self._parameters(KMedoids)
        if not isinstance(self.n_clusters, str):
            return kmedoids(X, sample_weight=sample_weight, **parameters)
        if parameters.pop("n_clusters") != "auto":
            raise ValueError(f"n_clusters must be an integer or 'auto', not {self.n_clusters!r}")
        for name in parameters.keys() - signature(choose_k).parameters.keys():
            if not np.array_equal(
                parameters.pop(name), signature(KMedoids).parameters[name].default
            ):
                raise ValueError(f"{name} needs a number of clusters, not n_clusters='auto'")
        self.choice_ = choose_k(X, sample_weight=sample_weight, **parameters)
        return self.choice_.best


class KCenter(MedoidEstimator):
    """Medoids that leave no row far away. Its parameters and its cost are those of `cover`.

    With neither `n_clusters` nor `radius`, it takes 8 clusters. It has the attributes of
    `KMedoids`, and `radius_`: the largest distance from a row to its medoid.

    >>> KCenter(radius=1).fit([[0], [1], [2], [100], [101], [102]]).n_clusters_
    2
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        radius: float | None = None,
        metric: MetricLike = "euclidean",
        metric_params: MetricParams = None,
        scale: bool = False,
        fixed: Indices | None = None,
        candidates: Any = None,
        time_limit: float | None = None,
        random_state: Any = 0,
        n_threads: int | None = None,
        progress: ProgressLike = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.radius = radius
        self.metric = metric
        self.metric_params = metric_params
        self.scale = scale
        self.fixed = fixed
        self.candidates = candidates
        self.time_limit = time_limit
        self.random_state = random_state
        self.n_threads = n_threads
        self.progress = progress

    def _cluster(self, X: Any, sample_weight: Any) -> Clustering:
        parameters = self._parameters(KCenter)
        if self.n_clusters is None and self.radius is None:
            parameters["n_clusters"] = signature(KMedoids).parameters["n_clusters"].default
        result = cover(X, sample_weight=sample_weight, **parameters)
        self.radius_ = result.radius
        return result

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Return minus the radius of X under the medoids, so that higher is better."""
        check_not_dask("X", X)
        X = self._check_input(X, reset=False)
        costs = self.result_._predictor.costs(X, self.n_threads)
        if sample_weight is not None:
            costs = costs[check_weights(sample_weight, len(costs)) > 0]
        return -float(costs.max())


class SFC(MedoidEstimator):
    """SFC, which finds its number of clusters. Its parameters and its cost are those of `sfc`.

    It has the attributes of `KMedoids` and those below. `labels_` can differ from `predict` on the
    same rows, since SFC does not reassign them after it splits and merges.

    >>> SFC().fit([[0], [1], [2], [100], [101], [102], [200], [201], [202]]).n_clusters_
    3

    Attributes:
        quality_index_: The loss times that number; lower is better.
        unsatisfied_: The clusters in which some member has a negative silhouette.
    """

    def __init__(
        self,
        *,
        xi: float | None = None,
        delta: float = 1.5,
        metric: MetricLike = "euclidean",
        metric_params: MetricParams = None,
        scale: bool = False,
        method: str = "alternate",
        candidates: Any = None,
        random_state: Any = 0,
        n_threads: int | None = None,
        progress: ProgressLike = None,
    ) -> None:
        self.xi = xi
        self.delta = delta
        self.metric = metric
        self.metric_params = metric_params
        self.scale = scale
        self.method = method
        self.candidates = candidates
        self.random_state = random_state
        self.n_threads = n_threads
        self.progress = progress

    def _cluster(self, X: Any, sample_weight: Any) -> Clustering:
        result = sfc(X, sample_weight=sample_weight, **self._parameters(SFC))
        self.quality_index_ = result.quality_index
        self.unsatisfied_ = result.unsatisfied
        return result
