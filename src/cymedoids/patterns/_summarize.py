"""`summarize`: a few representative patterns, or SFC's many."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import numpy as np

from .._kmedoids import kmedoids
from .._progress import ProgressLike
from .._result import Clustering
from .._sfc import sfc
from .._validation import check_choice, check_integer, check_seed
from ._intervals import Indices
from ._patterns import Patterns, as_patterns, without_twins
from ._summary import Summary

MOST_DEFAULT_CLUSTERS = 20
# Nested intervals are at distance 0, so under a larger w the clusters divide by support alone.
SHORT_SUMMARY_W = 0.1
SFC_W, SFC_DELTA = 0.5, 1.5
# The representatives are sought among so many patterns, which bounds the time and the memory.
MOST_SEARCHED, SEARCHED_PER_CLUSTER = 50_000, 10


def summarize(
    patterns: Patterns,
    n_clusters: int | None = None,
    *,
    w: float | None = None,
    xi: float | None = None,
    delta: float | None = None,
    method: str = "swap",
    random_state: Any = 0,
    n_threads: int | None = None,
    progress: ProgressLike = None,
) -> Summary:
    """Return a few representative patterns, and a description of each one's cluster.

    They are the medoids under the pattern distance, and no two are nearly the same. Giving `xi`
    or `delta`, or method="alternate" without `n_clusters`, runs `sfc` instead: a finer summary,
    at a few passes over the n × n distances.

    >>> patterns = Patterns([[0], [0], [50]], [[9], [8], [60]], [20, 19, 5], attributes=["O3"])
    >>> summarize(patterns).labels
    array([0, 0, 1])

    Args:
        patterns: From `mine`, a file or a data frame.
        n_clusters: The number of representatives. None is at most 20.
        w: From 0 to 1: how much the supports count in the distance, against the intervals. None
            is 0.1, or 0.5 under SFC.
        xi: From 0 to 1: SFC's first medoids as a share of the patterns. None is 1/√(2n).
        delta: At least 1: by what factor a merge of SFC may raise the mean distance to the medoid.
            None is 1.5.
        method: "swap" summarizes best; "alternate" is the published algorithm.
        random_state: The seed, as in `kmedoids`.
        n_threads: None uses every core. The result does not depend on it.
        progress: True for a bar, or a function that takes a `Progress`.
    """
    patterns = as_patterns(patterns, "patterns")
    check_choice("method", method, ("swap", "alternate"))
    is_sfc = xi is not None or delta is not None or (method == "alternate" and n_clusters is None)
    if is_sfc and n_clusters is not None:
        raise ValueError("xi and delta let SFC find the number of clusters; leave out n_clusters")
    if w is None:
        w = SFC_W if is_sfc else SHORT_SUMMARY_W
    options: dict[str, Any] = {
        "metric": "pattern",
        "metric_params": {"w": w},
        "random_state": random_state,
        "n_threads": n_threads,
        "progress": progress,
    }
    if is_sfc:
        delta = SFC_DELTA if delta is None else delta
        return Summary(patterns, sfc(patterns, xi=xi, delta=delta, method=method, **options), w)
    if n_clusters is not None and check_integer("n_clusters", n_clusters, 1) > len(patterns):
        raise ValueError(
            f"n_clusters is {n_clusters}, but there are only {len(patterns):,} patterns"
        )
    if method == "alternate":
        options |= {"method": method, "init": "distsum"}
    size = max(MOST_SEARCHED, SEARCHED_PER_CLUSTER * (n_clusters or 0))
    rows = np.arange(len(patterns))
    if len(rows) > size:
        rng = np.random.default_rng(check_seed(random_state))
        rows = np.sort(rng.choice(rows, size, replace=False))
    of_rows = _distinct_medoids(patterns[rows], n_clusters, options)
    return Summary(patterns, _assign_all(of_rows, rows, patterns, n_threads), w)


def _distinct_medoids(
    patterns: Patterns, n_clusters: int | None, options: dict[str, Any]
) -> Clustering:
    distinct = without_twins(patterns)
    if n_clusters is None:  # few patterns get as many clusters as SFC would start from
        n_clusters = min(
            MOST_DEFAULT_CLUSTERS, math.ceil(math.sqrt(len(patterns) / 2)), len(distinct)
        )
    if n_clusters > len(distinct):  # only twins can make up the number
        return kmedoids(patterns, n_clusters, fixed=distinct, **options)
    return kmedoids(patterns, n_clusters, candidates=distinct, **options)


def _assign_all(
    of_rows: Clustering, rows: Indices, patterns: Patterns, n_threads: int | None
) -> Clustering:
    """Extend the clustering of some rows to all, with the strongest representative first."""
    order = np.argsort(-patterns.support[rows[of_rows.medoids]], kind="stable")
    medoids = rows[of_rows.medoids[order]]
    clustering = replace(of_rows, medoids=medoids, _medoid_rows=of_rows._medoid_rows[order])
    blocks = (
        clustering._predictor.nearest(patterns[start : start + MOST_SEARCHED], n_threads)
        for start in range(0, len(patterns), MOST_SEARCHED)
    )
    labels, distances = map(np.concatenate, zip(*blocks, strict=True))
    labels[medoids] = np.arange(len(medoids))  # also where two medoids are at distance 0
    return replace(
        clustering, labels=labels, distances=distances, _weights=None, loss=float(distances.sum())
    )
