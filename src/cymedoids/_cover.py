"""`cover`: medoids that leave no row far away."""

from __future__ import annotations

import copy
from dataclasses import dataclass
from typing import Any

import numpy as np

from cymedoids._candidates import restrict
from cymedoids._core.runtime.call import Call
from cymedoids._core.solvers.cover.search import find_cover
from cymedoids._metrics import MetricLike, MetricParams, load
from cymedoids._progress import ProgressLike, make_reporter
from cymedoids._result import Clustering
from cymedoids._solving import Indices, check_options
from cymedoids._validation import check_number, check_threads


@dataclass(eq=False, repr=False, kw_only=True)
class Cover(Clustering):
    """A `Clustering` whose medoids keep every row near, rather than the sum of distances low.

    Attributes:
        radius: The largest distance from a row to its medoid. Rows of weight 0 do not count.
    """

    radius: float


def cover(
    data: Any,
    n_clusters: int | None = None,
    *,
    radius: float | None = None,
    metric: MetricLike = "euclidean",
    metric_params: MetricParams = None,
    scale: bool = False,
    sample_weight: Any = None,
    fixed: Indices | None = None,
    candidates: Any = None,
    time_limit: float | None = None,
    random_state: Any = 0,
    n_threads: int | None = None,
    progress: ProgressLike = None,
) -> Cover:
    """Return the `n_clusters` rows with the smallest radius, or the fewest rows for a `radius`.

    These are the k-center and set cover problems. The search is a heuristic: the radius that it
    reports always holds, but a better cover may exist. Other arguments are those of `kmedoids`.

    >>> cover([0, 1, 2, 3, 10], 1).radius
    7.0
    >>> sorted(cover([0, 1, 2, 10, 11, 12], radius=1).medoids.tolist())
    [1, 4]

    Args:
        n_clusters: The number of medoids, fixed ones included.
        radius: The largest distance that any row may have from its medoid.
        sample_weight: One weight a row. A row of weight 0 need not be covered. Other weights
            change only the loss, as copies of a row would.
        time_limit: Seconds after which the search stops with its best cover so far. It always
            completes a first cover, which takes about as long as labelling the rows.
    """
    if (n_clusters is None) == (radius is None):
        raise TypeError("cover needs either n_clusters or radius, but not both")
    radius = 0 if radius is None else check_number("radius", radius, 0)
    threads, reporter = check_threads(n_threads), make_reporter(progress)
    dataset = load(data, metric, metric_params, sample_weight, threads, scale)
    n_points, n_candidates = dataset.distances.n_points, dataset.distances.n_candidates
    options, given = check_options(
        n_candidates,
        "rows" if dataset.distances.same_points else "candidate sites",
        n_candidates if n_clusters is None else n_clusters,
        fixed=fixed,
        time_limit=time_limit,
        random_state=random_state,
    )
    medoids = np.empty(options["n_clusters"], np.intp)
    medoids[: len(given)] = given
    options["free_k"] = n_clusters is None
    fewest = 1 if options["free_k"] else options["n_clusters"]
    distances = restrict(dataset, candidates, fewest, given, len(given)).distances
    labels, costs = np.empty(n_points, np.intp), np.empty(n_points)
    call, named = Call(threads, reporter), candidates is not None
    count, fields = find_cover(call, distances, options, radius, named, medoids, labels, costs)
    return Cover(
        medoids=medoids[:count].copy(),
        labels=labels,
        distances=costs,
        method="cover",
        lower_bound=None,
        _weights=copy.copy(distances.weights),
        _metric=dataset.metric,
        _medoid_rows=dataset.metric.take(dataset.rows, medoids[:count]),
        **fields,
    )
