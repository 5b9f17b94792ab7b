"""`kmedoids` on Dask data: checks the parameters, and searches in place or gathers small data."""

from __future__ import annotations

from typing import Any

from cymedoids._candidates import check_candidates, restrict
from cymedoids._core.runtime.call import Call
from cymedoids._core.solvers.sample.plan import sample_rows
from cymedoids._dask.graphs import as_partitioned
from cymedoids._dask.partitions import MOST_ROWS_GATHERED, Partitions
from cymedoids._dask.predictions import lazy_costs
from cymedoids._dask.scaling import learn_scaling, learn_whitening
from cymedoids._dask.search import Job, best_of_runs
from cymedoids._metrics import load_with, standardized
from cymedoids._metrics.base import Metric
from cymedoids._metrics.matrices import MatrixMetric
from cymedoids._metrics.vectors import VectorMetric
from cymedoids._metrics.whitened import WhitenedMetric
from cymedoids._progress import Reporter
from cymedoids._result import Clustering
from cymedoids._solving import check_options, solve_checked
from cymedoids._validation import check_shape


def kmedoids(
    data: Any,
    metric: Metric,
    scale: bool,
    sample_weight: Any,
    threads: int,
    reporter: Reporter | None,
    **parameters: Any,
) -> Clustering:
    """`parameters` are those of `check_options`."""
    if isinstance(metric, MatrixMetric) or parameters["method"] not in ("auto", "sample"):
        raise ValueError(
            "Dask data takes rows of features and method='sample' or 'auto', not "
            f"metric={metric.name!r} with method={parameters['method']!r}; "
            "if the data fits in memory, pass data.compute()"
        )
    if isinstance(metric, VectorMetric) and (
        data.ndim > 2 + metric.takes_series or 0 in data.shape[1:]
    ):
        check_shape("data", data.shape)  # a later check would name the shape of a sample
    partitions = Partitions(data, sample_weight)
    candidates = parameters.pop("candidates")
    options, given = check_options(partitions.n_rows, "rows", **parameters)
    n, k, n_fixed = partitions.n_rows, options["n_clusters"], options["n_fixed"]
    # A sample of all the rows would bring them here in every round.
    if not partitions.is_small and (sample_rows(n, k) < n or n <= MOST_ROWS_GATHERED):
        if candidates is not None:
            mask = check_candidates(candidates, n, k, given, n_fixed)
            partitions.eligible = partitions.split(mask)
        if isinstance(metric, WhitenedMetric):
            learn_whitening(metric, partitions)
        if scale:
            learn_scaling(metric, partitions)
        result = best_of_runs(Job(partitions, metric, options, threads), given, reporter)
        result.distances = lazy_costs(result._predictor, data)
        return result
    dataset = load_with(metric, *partitions.gather(), threads)
    dataset = standardized(dataset, threads) if scale else dataset
    dataset = restrict(dataset, candidates, k, given, n_fixed)
    result = solve_checked(dataset, options, given, Call(threads, reporter))
    result.labels = as_partitioned(result.labels, partitions.lengths.tolist())
    result.distances = as_partitioned(result.distances, partitions.lengths.tolist())
    return result
