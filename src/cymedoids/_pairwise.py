"""`pairwise`: a whole matrix of distances."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cymedoids._core.runtime.call import Call
from cymedoids._core.source.handle import Distances
from cymedoids._core.source.matrix import write_matrix
from cymedoids._metrics import MetricLike, MetricParams, make_metric
from cymedoids._validation import check_flag, check_not_dask, check_threads


def pairwise(
    X: Any,
    Y: Any = None,
    *,
    metric: MetricLike = "euclidean",
    metric_params: MetricParams = None,
    scale: bool = False,
    n_threads: int | None = None,
) -> NDArray[np.floating[Any]]:
    """Return the distances from the rows of X to those of Y, or to one another.

    The matrix takes len(X) × len(Y) values: float32 for float32, float16, bfloat16 or int8 rows,
    otherwise float64. No other function needs it; they take the features themselves. With `scale`,
    the columns are standardized by the means and deviations of Y, or without it of X.

    >>> pairwise([[0, 0], [3, 4]])
    array([[0., 5.],
           [5., 0.]])
    """
    check_not_dask("X", X)
    check_not_dask("Y", Y)
    threads = check_threads(n_threads)
    measure = make_metric(metric, metric_params)
    points, candidates = (measure.read(X, "X"), None) if Y is None else measure.read_pair(X, Y)
    if check_flag("scale", scale) and candidates is None:
        points = measure.standardize(points, None)
    elif scale:  # Y holds the rows of a fit, and X is to be measured as they were
        candidates = measure.standardize(candidates, None)
        points = points if getattr(measure, "scaling", None) is None else measure.read(X, "X")
    return as_matrix(measure.distances(points, candidates, threads), Call(threads))


def as_matrix(distances: Distances, call: Call) -> NDArray[np.floating[Any]]:
    shape = (distances.n_points, distances.n_candidates)
    try:
        matrix = np.empty(shape, np.float32 if distances.single else np.float64)
    except MemoryError as error:
        raise MemoryError(
            f"{error}. kmedoids, sfc and silhouette take the features and need no matrix; "
            "or ask for some rows at a time"
        ) from None
    write_matrix(call, distances, matrix)
    return matrix
