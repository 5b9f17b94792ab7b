"""`silhouette`: how well each point sits in its cluster."""

from __future__ import annotations

import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cymedoids._core.runtime.call import Call
from cymedoids._core.silhouette import write_silhouettes
from cymedoids._core.source.handle import Distances
from cymedoids._metrics import MetricLike, MetricParams, load, load_with
from cymedoids._result import Clustering
from cymedoids._validation import check_labels, check_not_dask, check_threads


def silhouette(
    data: Any,
    labels: Any,
    *,
    metric: MetricLike | None = None,
    metric_params: MetricParams = None,
    scale: bool = False,
    sample_weight: Any = None,
    n_threads: int | None = None,
) -> NDArray[np.float64]:
    """Return each point's silhouette, from -1 to 1, in one pass over the n × n distances.

    It is (b - a) / max(a, b), where a is the point's mean distance to the others in its cluster
    and b that to the nearest other cluster. A singleton's is 0. A weight of 3 equals three copies.

    `labels` may be the result of a clustering, or a fitted estimator. The metric is then that of
    the fit unless one is given; for plain labels it is "euclidean" by default. A result's
    outliers take no part, and get NaN.

    >>> silhouette([0, 1, 10], [0, 0, 1]).round(2)
    array([0.9 , 0.89, 0.  ])
    """
    threads = check_threads(n_threads)
    result = getattr(labels, "result_", labels)
    if isinstance(result, Clustering):
        labels = result.labels
    if isinstance(result, Clustering) and metric is None:
        if metric_params is not None:
            raise ValueError("metric_params needs a metric; without both, the result's are used")
        if scale and getattr(result._metric, "scaling", None) is None:
            raise ValueError("scale needs a metric; without both, the result's are used")
        check_not_dask("data", data)
        distances = load_with(copy.copy(result._metric), data, sample_weight, threads).distances
    else:
        metric = "euclidean" if metric is None else metric
        distances = load(data, metric, metric_params, sample_weight, threads, scale).distances
    numbers, n_clusters = check_labels(labels, distances.n_points)
    if not isinstance(result, Clustering) or result.outlier_distance is None:
        return silhouette_values(distances, numbers, n_clusters, Call(threads))
    inside = result.labels >= 0  # without weight, the outliers are nobody's neighbours
    weights = np.where(inside, 1.0 if distances.weights is None else distances.weights, 0.0)
    values = silhouette_values(distances.weighted(weights), numbers, n_clusters, Call(threads))
    return np.where(inside, values, np.nan)


def silhouette_values(
    distances: Distances, labels: NDArray[np.intp], n_clusters: int, call: Call
) -> NDArray[np.float64]:
    if not distances.same_points:
        raise ValueError("a silhouette needs the distances among the points, not metric='costs'")
    values = np.empty(distances.n_points)
    write_silhouettes(call, distances, labels, n_clusters, values)
    return values
