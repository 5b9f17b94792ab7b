"""`kmedoids`: checks the parameters and calls the core."""

from __future__ import annotations

import math
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cymedoids._candidates import restrict
from cymedoids._core.runtime.call import Call
from cymedoids._core.solvers.solve import METHODS, STARTS, cluster
from cymedoids._metrics import Dataset, MetricLike, MetricParams, load, make_metric
from cymedoids._progress import ProgressLike, make_reporter
from cymedoids._result import Clustering
from cymedoids._validation import (
    check_choice,
    check_flag,
    check_indices,
    check_integer,
    check_number,
    check_seed,
    check_threads,
    is_dask,
)

Indices = Sequence[int] | NDArray[np.integer[Any]]


def kmedoids(
    data: Any,
    n_clusters: int,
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
        n_clusters: The number of medoids, fixed ones included.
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
            "pam", and for other methods the start that suits them. Cluster c descends from the
            c-th index, and fewer than `n_clusters` indices are completed.
        n_init: How many runs to take the best of. A start without chance is used for the first.
            "auto" spends a few milliseconds on further random starts if the job is small.
        max_iter: The most rounds. 0 returns the start; None runs to convergence.
        sample_weight: One weight a row. A weight of 3 equals three copies.
        fixed: Indices of medoids that must stay. They become the first clusters.
        candidates: Indices or a mask of the rows that may be medoids. By default all may, but
            for a row with fewer values than the median row under a metric that allows gaps.
            Under "pam", as in R, that may too.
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
    if is_dask(data):
        from cymedoids._dask import clustering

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
    return solve(dataset, call=Call(threads, reporter), **parameters)


def solve(
    dataset: Dataset, n_clusters: int, *, call: Call, candidates: Any = None, **parameters: Any
) -> Clustering:
    """`kmedoids` on loaded data. `parameters` are those of `check_options`."""
    distances = dataset.distances
    noun = "rows" if distances.same_points else "candidate sites"
    options, given = check_options(distances.n_candidates, noun, n_clusters, **parameters)
    if candidates is not None or options["method"] != METHODS["pam"]:
        dataset = restrict(dataset, candidates, options["n_clusters"], given, options["n_fixed"])
    return solve_checked(dataset, options, given, call)


def check_options(
    n_candidates: int,
    noun: str,
    n_clusters: int,
    *,
    method: str = "auto",
    init: str | Indices = "auto",
    n_init: int | str = "auto",
    max_iter: int | None = None,
    fixed: Indices | None = None,
    time_limit: float | None = None,
    max_gap: float = 0.0,
    random_state: Any = 0,
) -> tuple[dict[str, Any], list[int]]:
    """The core's options, and the given medoids."""
    k = check_integer("n_clusters", n_clusters, 1)
    if k > n_candidates:
        raise ValueError(f"n_clusters is {k}, but there are only {n_candidates} {noun}")
    given = [] if fixed is None else check_indices("fixed", fixed, n_candidates)
    n_fixed = len(given)
    if n_fixed > k:
        raise ValueError(f"fixed has {n_fixed} indices, but n_clusters is only {k}")
    if not isinstance(init, str):
        given = list(dict.fromkeys(given + check_indices("init", init, n_candidates)))
        if len(given) > k:
            subject = "init and fixed together have" if n_fixed else "init has"
            raise ValueError(f"{subject} {len(given)} indices, but n_clusters is {k}")
        init = "auto"

    if check_number("max_gap", max_gap, 0, 1) and method != "exact":
        raise ValueError(f"max_gap needs method='exact', not {method!r}")
    seconds = math.inf
    if time_limit is not None:  # even an infinite one lifts the exact method's default budget
        seconds = min(check_number("time_limit", time_limit, 0), sys.float_info.max)

    options = {
        "method": METHODS[check_choice("method", method, METHODS)],
        "start": STARTS[check_choice("init", init, STARTS)],
        "n_clusters": k,
        "n_given": len(given),
        "n_fixed": n_fixed,
        "n_init": check_n_init(n_init),
        "max_iter": -1 if max_iter is None else check_integer("max_iter", max_iter, 0),
        "time_limit": seconds,
        "max_gap": max_gap,
        "seed": check_seed(random_state),
    }
    return options, given


def check_n_init(n_init: object) -> int:
    """The number of runs, or 0 to leave it to the core."""
    if isinstance(n_init, str):
        if n_init != "auto":
            raise ValueError(f"n_init must be 'auto' or an integer, not {n_init!r}")
        return 0
    return check_integer("n_init", n_init, 1)


def solve_checked(
    dataset: Dataset, options: dict[str, Any], given: list[int], call: Call
) -> Clustering:
    distances = dataset.distances
    medoids = np.empty(options["n_clusters"], np.intp)
    medoids[: len(given)] = given
    labels = np.empty(distances.n_points, np.intp)
    fields = cluster(call, distances, options, medoids, labels)
    return Clustering(
        medoids=medoids,
        labels=labels,
        _metric=dataset.metric,
        _medoid_rows=dataset.metric.take(dataset.rows, medoids),
        **fields,
    )
