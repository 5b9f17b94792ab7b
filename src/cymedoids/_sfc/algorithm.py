"""`sfc`: checks the parameters and runs the steps."""

from __future__ import annotations

import copy
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cymedoids._candidates import restrict
from cymedoids._core.assignment import nearest_medoids
from cymedoids._core.own_distances import distances_to_own
from cymedoids._core.runtime.call import Call
from cymedoids._core.sfc.cluster_sums import ClusterSums
from cymedoids._metrics import Dataset, MetricLike, MetricParams, load
from cymedoids._progress import ProgressLike, Reporter, make_reporter
from cymedoids._result import Clustering
from cymedoids._sfc.merge.merger import Merged, Merger
from cymedoids._sfc.split import Splitter
from cymedoids._validation import check_choice, check_number, check_seed, check_threads

SECONDS_BETWEEN_REPORTS = 0.04


@dataclass(eq=False, repr=False, kw_only=True)
class SFCClustering(Clustering):
    """What `sfc` returns. A point's label need not name its nearest medoid.

    Attributes:
        quality_index: The loss times the number of clusters; lower is better.
        unsatisfied: The clusters in which some member has a negative silhouette.
        n_splits: How many clusters were split.
        n_merges: How many pairs were merged.
        xi: The ξ that was used.
        delta: The δ that was used.
    """

    quality_index: float
    unsatisfied: NDArray[np.intp]
    n_splits: int
    n_merges: int
    xi: float
    delta: float


def sfc(
    data: Any,
    *,
    xi: float | None = None,
    delta: float = 1.5,
    metric: MetricLike = "euclidean",
    metric_params: MetricParams = None,
    scale: bool = False,
    method: str = "alternate",
    sample_weight: Any = None,
    candidates: Any = None,
    random_state: Any = 0,
    n_threads: int | None = None,
    progress: ProgressLike = None,
) -> SFCClustering:
    """Return a fine summary of the data by medoids, whose number it finds itself (Liu 2017).

    It clusters, splits the clusters that have a negative silhouette, and merges those that belong
    together, in a few passes over the n × n distances, which it does not need to store.

    >>> sfc([0, 1, 2, 100, 101, 102, 200, 201, 202]).medoids
    array([1, 4, 7])

    Args:
        data: Rows of features, or a matrix of distances as `metric` says.
        xi: From 0 to 1: the medoids that a clustering starts with, as a share of its rows. None
            is 1/√(2n).
        delta: At least 1: by what factor a merge may raise the mean distance to the medoid.
        metric: As in `kmedoids`, except "costs".
        metric_params: The metric's parameters.
        scale: Whether to standardize the columns, as in `kmedoids`.
        method: "alternate" is the published algorithm; "swap" usually has a much lower loss.
        sample_weight: One weight a row, which counts as copies in every sum and mean.
        candidates: The rows that may be medoids, with the default of `kmedoids`.
        random_state: The seed of "swap", as in `kmedoids`.
        n_threads: None uses every core. The result does not depend on it.
        progress: True for a bar, or a function that takes a `Progress`.
    """
    (result,) = sfc_grid(
        data,
        [xi],
        [delta],
        metric=metric,
        metric_params=metric_params,
        scale=scale,
        method=method,
        sample_weight=sample_weight,
        candidates=candidates,
        random_state=random_state,
        n_threads=n_threads,
        progress=progress,
    )
    return result


class _Stages:
    """Reports SFC's stages and their counts in place of those of the solver runs inside them."""

    def __init__(self, reporter: Reporter | None) -> None:
        self.reporter = reporter
        self.stage, self.due = "cluster", 0.0
        self.count: Callable[[], int] = lambda: 0

    def begin(self, stage: str, count: Callable[[], int]) -> None:
        self.stage, self.count, self.due = stage, count, 0.0
        self.report()

    def report(self, *_: object) -> None:
        if self.reporter is not None and time.monotonic() >= self.due:
            self.reporter(self.stage, self.count(), None, None)
            self.due = time.monotonic() + SECONDS_BETWEEN_REPORTS


def default_xi(n_points: int) -> float:
    """It starts from about √(n/2) clusters."""
    return 1 / math.sqrt(2 * n_points)


def sfc_grid(
    data: Any,
    xis: Sequence[float | None],
    deltas: Sequence[float],
    *,
    metric: MetricLike,
    metric_params: MetricParams,
    scale: bool = False,
    method: str,
    sample_weight: Any = None,
    candidates: Any = None,
    random_state: Any,
    n_threads: int | None,
    progress: ProgressLike,
) -> list[SFCClustering]:
    """`sfc` for each ξ and, within it, each δ. The settings share what they can."""
    xis = [None if xi is None else check_number("xi", xi, 0, 1) for xi in xis]
    deltas = [check_number("delta", delta, 1) for delta in deltas]
    method = check_choice("method", method, ("alternate", "swap"))
    seed, threads = check_seed(random_state), check_threads(n_threads)
    reporter = make_reporter(progress)
    dataset = load(data, metric, metric_params, sample_weight, threads, scale)
    if not dataset.distances.same_points:
        raise ValueError(
            "sfc needs the distances among the points for their silhouettes, not metric='costs'; "
            "use kmedoids to choose among sites"
        )
    dataset = restrict(dataset, candidates, 1)
    rows = np.arange(dataset.distances.n_points)
    if dataset.distances.weights is not None:  # rows without any are assigned at the end
        rows = np.flatnonzero(dataset.distances.weights)
    points = np.arange(len(rows))

    results = []
    stages = _Stages(reporter)
    with ClusterSums(Call(threads, reporter and stages.report), dataset.distances, rows) as sums:
        if not sums.eligible.any():
            raise ValueError("every one of the candidates has a sample_weight of 0")
        distsums = sums.totals(points, points, inward=True) if method == "alternate" else None
        for given in xis:
            xi = default_xi(len(rows)) if given is None else given
            partition = Splitter(sums, xi, method, seed).run(distsums, stages.begin)
            # One pass, or two without symmetry, serves every δ.
            outward = inward = sums.cluster_distances(points, points, partition.labels)
            if not sums.symmetric:
                inward = sums.cluster_distances(points, points, partition.labels, inward=True)
            for delta in deltas:
                merged = Merger(sums, partition, outward, inward, delta).run(stages.begin)
                medoids = rows[merged.medoids]
                labels = _all_labels(dataset, rows, merged, threads)
                results.append(
                    SFCClustering(
                        medoids=medoids,
                        labels=labels,
                        distances=distances_to_own(
                            Call(threads), dataset.distances, medoids, labels
                        ),
                        loss=merged.loss,
                        method=method,
                        n_iter=partition.n_iter,
                        n_swaps=partition.n_swaps,
                        converged=True,
                        lower_bound=None,
                        quality_index=merged.loss * len(medoids),
                        unsatisfied=merged.unsatisfied,
                        n_splits=partition.n_splits,
                        n_merges=len(partition.medoids) - len(medoids),
                        xi=xi,
                        delta=delta,
                        _weights=copy.copy(dataset.distances.weights),
                        _metric=dataset.metric,
                        _medoid_rows=dataset.metric.take(dataset.rows, medoids),
                    )
                )
    if reporter is not None:
        reporter("done", 1, 1, min(result.loss for result in results))
    return results


def _all_labels(
    dataset: Dataset, rows: NDArray[np.intp], merged: Merged, threads: int
) -> NDArray[np.intp]:
    """Rows without weight go to their nearest medoid."""
    n = dataset.distances.n_points
    labels = np.empty(n, np.intp)
    if len(rows) < n:
        nearest_medoids(Call(threads), dataset.distances, rows[merged.medoids], labels, np.empty(n))
    labels[rows] = merged.labels
    return labels
