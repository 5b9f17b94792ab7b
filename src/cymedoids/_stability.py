"""`stability`: whether each cluster comes back when the rows are resampled."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cymedoids._candidates import restrict
from cymedoids._core.runtime.call import Call
from cymedoids._core.solvers.solve import cluster
from cymedoids._core.source.handle import Distances
from cymedoids._core.source.matrix import stored_if_expensive
from cymedoids._core.source.subsets import subset_of
from cymedoids._progress import ProgressLike, make_reporter
from cymedoids._result import Clustering, result_of
from cymedoids._sfc import SFCClustering
from cymedoids._solving import Indices, check_options
from cymedoids._validation import check_indices, check_integer, check_seed, check_threads

Rows = NDArray[np.intp]
Floats = NDArray[np.float64]

# Between these sizes each thread makes refits of its own. Smaller ones are mostly Python, and
# larger ones use all the threads well and would need their memory many times.
SIDE_BY_SIDE = range(300, 5000)
MOST_ROWS_FOR_BUILD = 1000
ROWS_IN_A_BATCH = 4000  # small refits are drawn and compared together, which saves calls


def stability(
    data: Any,
    result: Clustering,
    *,
    n_resamples: int = 100,
    fixed: Indices | None = None,
    candidates: Any = None,
    random_state: Any = 0,
    n_threads: int | None = None,
    progress: ProgressLike = None,
) -> NDArray[np.float64]:
    """Return for each cluster how well it comes back in bootstrap refits, from 0 to 1.

    The value is the mean Jaccard agreement with the most similar cluster of a refit (Hennig 2007).
    Below about 0.6 a cluster should not be trusted, and above 0.85 it is highly stable. The refits
    have the result's metric, scales, weights and method, and each costs less than the fit.

    >>> data = [0, 1, 2, 3, 4, 100, 101, 102, 103, 104]
    >>> stability(data, kmedoids(data, 2)).round(1)
    array([1., 1.])

    Args:
        data: What was clustered.
        result: From `kmedoids` or `choose_k`, or a fitted `KMedoids`.
        n_resamples: The number of refits. A cluster that none of them draws from gets NaN.
        fixed: If the fit had fixed medoids, the same.
        candidates: If the fit had candidates, the same.
        random_state: As in `kmedoids`.
        n_threads: None uses every core. The result does not depend on it.
        progress: True for a bar, or a function that takes a `Progress`.
    """
    result = result_of(result)
    if result.method == "cover":
        raise TypeError("stability refits for the lowest loss, so it takes no result of cover")
    if isinstance(result, SFCClustering):
        raise TypeError("stability refits a given number of medoids, so it takes no result of sfc")
    if result.outlier_distance is not None or result.opening_costs is not None:
        raise ValueError("stability cannot refit a result with outlier_distance or opening_cost")
    if result.loads is not None:
        raise ValueError("stability cannot refit a result that has a min_size or a max_size")
    n_resamples = check_integer("n_resamples", n_resamples, 1)
    seed, threads = check_seed(random_state), check_threads(n_threads)
    reporter = make_reporter(progress)
    dataset = result._reload(data, threads)
    held = [] if fixed is None else check_indices("fixed", fixed, dataset.distances.n_candidates)
    if candidates is not None or result.method != "pam":
        dataset = restrict(dataset, candidates, len(result.medoids), held, len(held))
    distances = dataset.distances
    if result.method != "sample":
        distances = stored_if_expensive(Call(threads), distances)
    refits = _Refits(distances, result, held, seed)

    totals, counts = np.zeros((2, len(result.medoids)))
    n_done = 0
    for agreements in refits.run(n_resamples, threads):
        totals += agreements.sum(axis=0)
        counts += np.count_nonzero(agreements, axis=0)
        n_done += len(agreements)
        if reporter is not None:
            reporter("resample", n_done, n_resamples, None)
    if reporter is not None:
        reporter("done", 1, 1, None)
    return np.divide(totals, counts, out=np.full_like(totals, np.nan), where=counts > 0)


class _Refits:
    def __init__(
        self, distances: Distances, result: Clustering, fixed: list[int], seed: int
    ) -> None:
        self.distances, self.labels, self.k = (
            distances,
            np.asarray(result.labels),
            len(result.medoids),
        )
        self.fixed, self.medoids = np.array(fixed, np.intp), result.medoids
        self.seed = seed
        method = "swap" if result.method == "exact" else result.method
        # A start from the result's medoids would flatter it. One random start would blame the data
        # for local optima, which a small fit avoids by further starts; BUILD is quicker than those.
        is_small = method == "swap" and distances.n_points <= MOST_ROWS_FOR_BUILD
        self.options, _ = check_options(
            distances.n_candidates,
            "rows",
            self.k,
            method=method,
            init="build" if is_small else "auto",
            n_init=1,
            fixed=fixed,
        )

    def run(self, n_resamples: int, threads: int) -> Iterator[Floats]:
        size = max(ROWS_IN_A_BATCH // self.distances.n_points, 1)
        batches = [range(n_resamples)[at : at + size] for at in range(0, n_resamples, size)]
        if threads == 1 or self.distances.n_points not in SIDE_BY_SIDE:
            yield from (self._agreements(batch, threads) for batch in batches)
            return
        pool = ThreadPoolExecutor(threads)
        try:
            yield from pool.map(lambda batch: self._agreements(batch, 1), batches)
        finally:
            pool.shutdown(cancel_futures=True)

    def _agreements(self, batch: range, threads: int) -> Floats:
        """[refit, cluster]: its best Jaccard agreement among the rows drawn; 0 if it has none.

        A row that is drawn twice counts once, as in Hennig's method.
        """
        n, weights, call = self.distances.n_points, self.distances.weights, Call(threads)
        random = np.random.default_rng([self.seed, batch.start])
        is_drawn = np.zeros((len(batch), n), bool)
        np.put_along_axis(is_drawn, random.integers(0, n, is_drawn.shape), True, axis=1)
        if self.distances.same_points:
            is_drawn[:, self.fixed] = True
        seeds = random.integers(2**63, size=len(batch)).tolist()
        found = [
            self._refit(drawn, seed, call) for drawn, seed in zip(is_drawn, seeds, strict=True)
        ]
        refits, rows = is_drawn.nonzero()
        weights = None if weights is None else weights[rows]
        labels = self.labels[rows], np.concatenate(found)
        return best_jaccard(refits, *labels, weights, (len(batch), self.k))

    def _refit(self, is_drawn: NDArray[np.bool_], seed: int, call: Call) -> Rows:
        """The labels of the rows that are drawn, to which it may have to add some."""
        distances, rows = self.distances, is_drawn.nonzero()[0]
        sites = None if distances.same_points else np.arange(distances.n_candidates)
        among = subset_of(distances, rows, sites)
        if among.n_eligible < self.k:  # the draw missed too many of a few candidates
            is_drawn[self.medoids] = True
            among = subset_of(distances, rows := is_drawn.nonzero()[0])
        medoids, labels = np.empty(self.k, np.intp), np.zeros(len(rows), np.intp)
        if len(self.fixed):
            medoids[: len(self.fixed)] = (
                self.fixed if sites is not None else rows.searchsorted(self.fixed)
            )
        if distances.weights is not None:
            if not (weights := distances.weights[rows]).any():
                return labels
            among = among.weighted(weights)
        cluster(call, among, self.options | {"seed": seed}, medoids, labels)
        return labels


def best_jaccard(
    refits: Rows, first: Rows, second: Rows, weights: Floats | None, shape: tuple[int, int]
) -> Floats:
    """[refit, cluster of the first labels]: its agreement with the most similar of the second."""
    n_refits, k = shape
    ours, theirs = refits * k + first, refits * k + second
    pairs = ours * k + second
    if n_refits * k * k > 64 * len(pairs):  # a table of all the pairs would be too large
        pairs = np.unique(pairs, return_inverse=True)[1]
    shared = np.bincount(pairs, weights)[pairs]
    either = np.bincount(ours, weights)[ours] + np.bincount(theirs, weights)[theirs] - shared
    best = np.zeros(n_refits * k)
    np.maximum.at(best, ours, shared / np.maximum(either, 1e-300))
    return best.reshape(shape)
