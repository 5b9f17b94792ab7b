"""Choosing the reader that a metric declares, and loading data with it."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from cymedoids._core.source.declarations import DECLARATIONS
from cymedoids._core.source.handle import Distances
from cymedoids._core.source.lookalikes import check_not_distances
from cymedoids._metrics.base import Metric
from cymedoids._metrics.bits import BitMetric
from cymedoids._metrics.callables import function_metric
from cymedoids._metrics.gower import GowerMetric
from cymedoids._metrics.haversine import HaversineMetric
from cymedoids._metrics.matrices import MatrixMetric
from cymedoids._metrics.patterns import PatternMetric
from cymedoids._metrics.present import PresentMetric
from cymedoids._metrics.states import MatchingMetric
from cymedoids._metrics.strings import StringMetric, is_scorer
from cymedoids._metrics.vectors import VectorMetric
from cymedoids._metrics.warping import WarpingMetric
from cymedoids._metrics.whitened import WhitenedMetric
from cymedoids._validation import check_choice, check_flag, check_not_dask, check_weights, is_sparse

MetricLike = str | Callable[..., float] | tuple[Any, ...]  # the tuple is a LowLevelCallable
MetricParams = Mapping[str, Any] | None

READERS: dict[str, type[Metric]] = {
    "vectors": VectorMetric,
    "bits": BitMetric,
    "places": HaversineMetric,
    "series": WarpingMetric,
    "gaps": PresentMetric,
    "whitened": WhitenedMetric,
    "states": MatchingMetric,
    "strings": StringMetric,
    "mixed": GowerMetric,
    "patterns": PatternMetric,
    "matrix": MatrixMetric,
}
OTHERS_OF_SCIPY = (
    "kulczynski1",
    "kulsinski",
    "matching",
    "rogerstanimoto",
    "russellrao",
    "sokalmichener",
    "sokalsneath",
    "yule",
)


def is_function(metric: object) -> bool:
    """Whether it is a Python callable or, though that cannot be called, a compiled one."""
    return callable(metric) or isinstance(
        metric, getattr(sys.modules.get("scipy"), "LowLevelCallable", ())
    )


def make_metric(metric: MetricLike, metric_params: MetricParams) -> Metric:
    if metric_params is not None and not isinstance(metric_params, Mapping):
        raise TypeError(f"metric_params must be a dict, not {metric_params!r}")
    if callable(metric) and is_scorer(metric):
        return StringMetric(metric, **metric_params or {})
    if is_function(metric):
        return function_metric(metric, metric_params or {})
    if isinstance(metric, str) and metric in OTHERS_OF_SCIPY:
        raise ValueError(
            f"metric={metric!r} is not built in. Compute it with SciPy, and pass "
            f"scipy.spatial.distance.pdist(data, {metric!r}) with metric='precomputed'"
        )
    declared = DECLARATIONS[check_choice("metric", metric, DECLARATIONS)]
    reader = READERS[declared.reader]
    names = [parameter["name"] for parameter in declared.parameters] + [*reader.parameter_names]
    for key in metric_params or ():
        if key not in names:
            takes = ", ".join(map(repr, names)) or "no parameters"
            raise ValueError(f"metric_params has {key!r}, but metric={metric!r} takes {takes}")
    return reader(declared.name, **metric_params or {})


class Dataset(NamedTuple):
    """Checked data, ready for any algorithm."""

    metric: Metric
    rows: Any
    distances: Distances


def load(
    data: Any,
    metric: MetricLike,
    metric_params: MetricParams,
    sample_weight: Any,
    n_threads: int,
    scale: bool = False,
) -> Dataset:
    check_not_dask("data", data)
    dataset = load_with(make_metric(metric, metric_params), data, sample_weight, n_threads)
    if metric == "euclidean" and not is_sparse(data):  # `metric` may have been forgotten
        check_not_distances(dataset.rows)
    return standardized(dataset, n_threads) if check_flag("scale", scale) else dataset


def standardized(dataset: Dataset, n_threads: int) -> Dataset:
    measure, weights = dataset.metric, dataset.distances.weights
    rows = measure.standardize(dataset.rows, weights)
    distances = measure.distances(rows, None, n_threads)
    return Dataset(measure, rows, distances if weights is None else distances.weighted(weights))


def load_with(measure: Metric, data: Any, sample_weight: Any, n_threads: int) -> Dataset:
    rows = measure.read_weighted(data, "data", sample_weight)
    distances = measure.distances(rows, None, n_threads)
    if sample_weight is not None:
        distances = distances.weighted(check_weights(sample_weight, distances.n_points))
    return Dataset(measure, rows, distances)
