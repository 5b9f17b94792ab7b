"""`cymedoids cluster`."""

from __future__ import annotations

import time
from argparse import Namespace
from typing import Any

import numpy as np

from .. import Clustering, KChoice, certify, choose_k, cover, kmedoids, plot
from .._metrics.gower import GowerMetric
from .._metrics.gower_types import Nominal
from .._metrics.matrices import MatrixMetric
from .._progress import ProgressLike
from . import job
from .destination import cleaning_up_when_ended
from .outcome import Outcome
from .pictures import picture
from .problem import Problem, pose
from .saving import save_rows
from .terminal import progress_bar

_NOT_FOR_COVERS = (
    *("method", "n_init", "bound", "gap", "opening_cost", "outlier_distance"),
    *("min_size", "max_size", "demand"),
)


def run(arguments: Namespace) -> None:
    if arguments.plot and arguments.metric == "costs":
        raise ValueError("--plot needs distances among the rows, which --metric costs lacks")
    if arguments.cover or arguments.radius is not None:
        _check_cover(arguments)
    has_limits = arguments.max_size is not None or arguments.demand is not None
    if has_limits and not isinstance(arguments.k, int):
        raise ValueError("--max-size and --demand need one number as -k")
    has_limits |= arguments.min_size is not None and isinstance(arguments.k, int)
    if has_limits and (arguments.bound or arguments.gap is not None):
        raise ValueError("--bound and --gap cannot prove anything under --min-size or --max-size")
    has_prices = arguments.opening_cost is not None
    if has_prices and isinstance(arguments.k, range):
        raise ValueError("--opening-cost settles k by itself; leave out -k or give one number")
    if arguments.outlier_distance is not None and not (has_prices or isinstance(arguments.k, int)):
        raise ValueError("--outlier-distance needs one number as -k, or --opening-cost")
    with progress_bar() as progress:
        problem = pose(job.start(arguments, progress), arguments)
        outcome = _solve(problem, arguments, progress)
    if arguments.plot:
        _draw(arguments.plot, outcome)
    if arguments.output:
        added: dict[str, Any] = {"cluster": outcome.labels}
        if problem.metric != "costs":
            added["is_medoid"] = np.zeros(len(outcome.labels), np.intp)
            added["is_medoid"][outcome.medoids] = 1
        added["distance"] = outcome.distances
        save_rows(arguments.output, [(problem.table, added)])
    if arguments.save:
        _save_model(arguments.save, outcome)
    job.print_result(arguments, outcome.fields, outcome.report)


def _check_cover(arguments: Namespace) -> None:
    asked = "--cover" if arguments.radius is None else "--radius"
    if isinstance(arguments.k, range) or (arguments.k is None) == (arguments.radius is None):
        raise ValueError("a cover needs either --cover with one number as -k, or --radius alone")
    for name in _NOT_FOR_COVERS:
        value = getattr(arguments, name)
        if value is not None and value is not False and value != "auto":
            raise ValueError(f"--{name.replace('_', '-')} cannot go with {asked}")


def _solve(problem: Problem, arguments: Namespace, progress: ProgressLike) -> Outcome:
    started = time.monotonic()

    def common() -> dict[str, Any]:
        limit = arguments.time_limit
        if limit is not None and limit > 0:  # each step gets what the earlier ones have left
            limit = max(limit - (time.monotonic() - started), 0)
        return {
            "metric": problem.library_metric,
            "metric_params": problem.metric_params,
            "scale": problem.scaled,
            **problem.row_options,
            "time_limit": limit,
            "n_threads": arguments.threads,
            "progress": progress,
        }

    starts = {"n_init": arguments.n_init, "random_state": arguments.seed}
    gap = {} if arguments.gap is None else {"max_gap": arguments.gap}
    exact = arguments.method == "exact"

    choice: KChoice | None = None
    result: Clustering
    if arguments.cover or arguments.radius is not None:
        options = common() | {"radius": arguments.radius, "random_state": arguments.seed}
        result = cover(problem.data, arguments.k, **options)
    elif isinstance(arguments.k, int) or arguments.opening_cost is not None:
        options = common() | starts | (gap if exact else {})
        options |= {"outlier_distance": arguments.outlier_distance, "min_size": arguments.min_size}
        result = kmedoids(problem.data, arguments.k, method=arguments.method, **options)
    elif problem.table.n_rows < 4 and arguments.min_size is None:
        raise ValueError("fewer than four rows are too few to choose k from; give it with -k")
    else:
        method = "auto" if exact else arguments.method  # only the chosen k is worth a proof
        options = common() | starts | {"min_cluster_size": arguments.min_size}
        choice = choose_k(problem.data, arguments.k, method=method, **options)
        result = choice.best
        if exact:
            options = common() | starts | gap | {"init": result.medoids}
            result = kmedoids(problem.data, choice.k, method="exact", **options)

    bound, optimal = result.lower_bound, exact and result.converged
    if not exact and (arguments.bound or gap):
        certificate = certify(problem.data, result, **common(), **gap)
        bound, optimal = certificate.lower_bound, certificate.optimal
    return Outcome(problem, result, choice, bound, optimal)


def _save_model(path: str, outcome: Outcome) -> None:
    """With what the command knew of the columns, and the library did not."""
    problem, result = outcome.problem, outcome.result
    metric, features = result._metric, problem.features
    result.reading = {"missing": sorted(problem.table.missing), "dates": features.of_type("date")}
    if isinstance(metric, MatrixMetric):
        metric.names = problem.names
    elif isinstance(metric, GowerMetric):
        for name, respelt in features.respelt.items():
            if isinstance(kind := metric.types.get(name), Nominal):
                kind.code_of |= {word: kind.code_of[usual] for word, usual in respelt.items()}
    else:
        result.reading["columns"] = list(features.values)
    with cleaning_up_when_ended():
        result.save(path)


def _draw(path: str, outcome: Outcome) -> None:
    problem, choice = outcome.problem, outcome.choice
    columns = problem.features.values
    # Two measured columns are drawn in their own units, also where they were scaled.
    flat = len(columns) == 2 and not problem.features.of_type("category")
    flat = flat and not any(problem.features.gaps(name).any() for name in columns)
    xy = columns if flat and problem.metric != "haversine" else None
    with picture(path, (11, 5) if choice else (7.5, 5)) as figure:
        axes = figure.subplots(1, 2, width_ratios=(2, 1)) if choice else [figure.subplots()]
        plot.clusters(problem.data, outcome.result, xy=xy, names=outcome.names(), ax=axes[0])
        if choice:
            plot.k_curve(choice, ax=axes[1])
