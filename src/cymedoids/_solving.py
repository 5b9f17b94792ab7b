"""Checks a search's parameters, and calls the core on loaded data."""

from __future__ import annotations

import copy
import math
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cymedoids._candidates import restrict
from cymedoids._core import checks
from cymedoids._core.runtime.call import Call
from cymedoids._core.solvers.capacitated.search import cluster_within_limits
from cymedoids._core.solvers.solve import METHODS, STARTS, cluster
from cymedoids._metrics import Dataset
from cymedoids._result import Clustering
from cymedoids._sizes import SizeLimits
from cymedoids._validation import (
    as_indices,
    check_choice,
    check_integer,
    check_number,
    check_seed,
    one_for_each,
)

Indices = Sequence[int] | NDArray[np.integer[Any]]


def solve(
    dataset: Dataset,
    n_clusters: int | None,
    *,
    call: Call,
    candidates: Any = None,
    opening_cost: Any = None,
    limits: SizeLimits | None = None,
    is_final: bool = True,
    **parameters: Any,
) -> Clustering:
    """`kmedoids` on loaded data. `parameters` are those of `check_options`."""
    distances = dataset.distances
    noun = "rows" if distances.same_points else "candidate sites"
    free_k = n_clusters is None and opening_cost is not None
    k = distances.n_candidates if free_k else n_clusters
    options, given = check_options(distances.n_candidates, noun, k, **parameters)
    options["free_k"] = free_k
    if candidates is not None or options["method"] != METHODS["pam"]:
        fewest = 1 if free_k else options["n_clusters"]
        dataset = restrict(dataset, candidates, fewest, given, options["n_fixed"])
    if opening_cost is None:
        return solve_checked(dataset, options, given, call, is_final, limits)
    costs = one_for_each("opening_cost", opening_cost, distances.n_candidates, noun)
    dataset = dataset._replace(distances=dataset.distances.with_opening_costs(costs))
    result = solve_checked(dataset, options, given, call, is_final, limits)
    result.opening_costs, result._free_k = costs, free_k
    return result


def check_options(
    n_candidates: int,
    noun: str,
    n_clusters: int | None,
    *,
    method: str = "auto",
    init: str | Indices = "auto",
    n_init: int | str = "auto",
    max_iter: int | None = None,
    fixed: Indices | None = None,
    time_limit: float | None = None,
    max_gap: float = 0.0,
    outlier_distance: float | None = None,
    random_state: Any = 0,
) -> tuple[dict[str, Any], list[int]]:
    """The core's options, and the given medoids."""
    k = check_integer("n_clusters", n_clusters, 1)
    if k > n_candidates:
        raise ValueError(f"n_clusters is {k}, but there are only {n_candidates} {noun}")
    held = as_indices("fixed", () if fixed is None else fixed)
    initial = as_indices("init", () if isinstance(init, str) else init)
    given = checks.given_medoids(held, initial, n_candidates, k)
    if check_number("max_gap", max_gap, 0, 1) and method != "exact":
        raise ValueError(f"max_gap needs method='exact', not {method!r}")
    if outlier_distance is not None and check_number("outlier_distance", outlier_distance, 0) == 0:
        raise ValueError("outlier_distance must be positive, not 0")
    seconds = math.inf
    if time_limit is not None:  # even an infinite one lifts the exact method's default budget
        seconds = min(check_number("time_limit", time_limit, 0), sys.float_info.max)

    options = {
        "method": METHODS[check_choice("method", method, METHODS)],
        "start": STARTS[check_choice("init", init, STARTS) if isinstance(init, str) else "auto"],
        "n_clusters": k,
        "free_k": False,
        "n_given": len(given),
        "n_fixed": len(held),
        "n_init": check_n_init(n_init),
        "max_iter": -1 if max_iter is None else check_integer("max_iter", max_iter, 0),
        "time_limit": seconds,
        "max_gap": max_gap,
        "outlier_distance": outlier_distance or 0,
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
    dataset: Dataset,
    options: dict[str, Any],
    given: list[int],
    call: Call,
    is_final: bool = True,
    limits: SizeLimits | None = None,
) -> Clustering:
    """Only a result that `is_final` goes to a user, and needs its distances and weights."""
    distances = dataset.distances
    medoids = np.empty(options["n_clusters"], np.intp)
    medoids[: len(given)] = given
    labels = np.empty(distances.n_points, np.intp)
    costs = np.empty(distances.n_points) if is_final else None
    if limits is None:
        fields = cluster(call, distances, options, medoids, labels, costs)
    else:
        fields = cluster_within_limits(call, distances, options, medoids, labels, costs, *limits)
        fields["loads"] = np.bincount(labels, limits.demands, len(medoids)).astype(np.float64)
    medoids = medoids[: fields.pop("n_medoids")].copy()
    return Clustering(
        medoids=medoids,
        outlier_distance=options["outlier_distance"] or None,
        labels=labels,
        distances=costs,
        _weights=copy.copy(distances.weights) if is_final else None,
        _metric=dataset.metric,
        _medoid_rows=dataset.metric.take(dataset.rows, medoids),
        **fields,
    )
