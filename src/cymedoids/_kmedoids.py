"""`kmedoids`, the function that users call."""

from __future__ import annotations

from typing import Any

from cymedoids._core.runtime.call import Call
from cymedoids._metrics import MetricLike, MetricParams, load, make_metric
from cymedoids._progress import ProgressLike, make_reporter
from cymedoids._result import Clustering
from cymedoids._sizes import check_size_limits
from cymedoids._solving import Indices, solve
from cymedoids._validation import (
    check_flag,
    check_threads,
    is_dask,
)


def kmedoids(
    data: Any,
    n_clusters: int | None,
    *,
    metric: MetricLike = "euclidean",
    metric_params: MetricParams = None,
    scale: bool = False,
    method: str = "auto",
    init: str | Indices = "auto",
    n_init: int | str = "auto",
    max_iter: int | None = None,
    sample_weight: Any = None,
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
) -> Clustering:
    """Return `n_clusters` rows that represent the data, and each row's cluster.

    The search costs a few passes over the n × n distances, which it does not need to store.

    >>> kmedoids([0, 1, 2, 100, 101, 102], 2).loss
    4.0

    Args:
        data: Rows of features, or a matrix of distances as `metric` says. A Dask array or data
            frame stays where it is, and gets lazy labels.
        n_clusters: The number of medoids, fixed ones included. With `opening_cost`, None leaves
            it to the search.
        metric: A metric's name or a function of two rows; "precomputed" for a square or condensed
            matrix; "costs" for points × candidate sites.
        metric_params: The metric's parameters.
        scale: Whether to give each column a mean of 0 and a standard deviation of 1 first. The loss
            is then in those units, and `predict` scales new rows alike.
        method: "swap" exchanges medoids eagerly until no exchange helps; "pam" is the classic
            algorithm; "alternate" is the quicker and rougher modified k-medoids; "sample" searches
            a weighted sample and refines on all rows, and "auto" takes it for large jobs; "exact"
            looks for the optimum and proves a lower bound.
        init: "build", "distsum", "k-medoids++", "random" or row indices. "auto" is BUILD for
            "pam", and for other methods the start that suits them. With indices, cluster c is the
            one that starts from the c-th index. If there are too few, more medoids are added.
        n_init: How many runs to take the best of. If the start is not random, only the first run
            uses it. "auto" spends a few milliseconds on further random starts if the job is small.
        max_iter: The largest number of rounds. 0 returns the start; None runs to convergence.
        sample_weight: A weight for each row. A weight of 3 equals three copies.
        fixed: Indices of medoids that must stay. They become the first clusters.
        candidates: Indices or a mask of the rows that may be medoids. By default every row may,
            with one exception. Under a metric that allows gaps, a row with fewer values than the
            median row may not, unless the method is "pam".
        opening_cost: What a medoid adds to the loss: one number, or one for each row or site.
            It needs the method "swap" or "exact".
        outlier_distance: A row that is farther from every medoid pays only this much, and gets
            the label -1, also in `predict`.
        min_size: The least size of a cluster. Under a limit a row need not join its nearest medoid.
        max_size: The largest size of a cluster. With a value for each row or site, a cluster has
            that of its medoid.
        demand: What each row adds to its cluster's size; 1 by default, whatever its weight.
        time_limit: Seconds after which the search stops with its best medoids so far.
        max_gap: For "exact": the relative gap that is good enough, such as 0.01 for 1%.
        random_state: An integer, a NumPy Generator or RandomState, or None for a fresh seed.
        n_threads: None uses every core. The result does not depend on it.
        progress: True for a bar, or a function that takes a `Progress`.
    """
    threads, reporter = check_threads(n_threads), make_reporter(progress)
    parameters: dict[str, Any] = {
        "n_clusters": n_clusters,
        "method": method,
        "init": init,
        "n_init": n_init,
        "max_iter": max_iter,
        "fixed": fixed,
        "candidates": candidates,
        "time_limit": time_limit,
        "max_gap": max_gap,
        "random_state": random_state,
    }
    terms = {"opening_cost": opening_cost, "outlier_distance": outlier_distance}
    sizes = {"min_size": min_size, "max_size": max_size, "demand": demand}
    if is_dask(data):
        from cymedoids._dask import clustering

        for name, value in (terms | sizes).items():
            if value is not None:
                raise ValueError(f"{name} cannot be used on Dask data; pass data.compute()")
        measure = make_metric(metric, metric_params)
        return clustering.kmedoids(
            data,
            measure,
            bool(check_flag("scale", scale)),
            sample_weight,
            threads,
            reporter,
            **parameters,
        )
    dataset = load(data, metric, metric_params, sample_weight, threads, scale)
    limits = check_size_limits(dataset.distances, **sizes)
    return solve(dataset, call=Call(threads, reporter), limits=limits, **parameters, **terms)
