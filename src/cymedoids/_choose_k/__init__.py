"""`choose_k`: clusters for each k in turn, and scores the results."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cymedoids._choose_k.plan import CRITERIA, Deadline, make_plan
from cymedoids._choose_k.scores import Scorer
from cymedoids._choose_k.sweep import Sweep
from cymedoids._core.runtime.call import Call
from cymedoids._core.source.handle import Distances
from cymedoids._kmedoids import Indices
from cymedoids._metrics import MetricLike, MetricParams, is_function, load
from cymedoids._progress import ProgressLike, make_reporter
from cymedoids._result import Clustering
from cymedoids._validation import (
    check_choice,
    check_indices,
    check_integer,
    check_number,
    check_seed,
    check_threads,
    check_weights,
    is_dask,
)
from cymedoids.state import Stored

LARGEST_DEFAULT_K = 20


@dataclass(eq=False, kw_only=True)
class KChoice(Stored):
    """What `choose_k` returns: the best clustering, and the curve over k.

    Attributes:
        k: The k with the highest score; on a tie, the lowest.
        score: Its score.
        best: Its clustering.
        criterion: "silhouette" or "medoid_silhouette".
        min_cluster_size: The size below which a cluster counted as outliers.
        ks: The values of k, ascending.
        scores: The score of each; NaN where fewer than two clusters reach `min_cluster_size`.
        losses: The loss of each.
        medoids: The medoids of each, by k. They can be given to `kmedoids` as `init`.
    """

    k: int
    score: float
    best: Clustering = field(repr=False)
    criterion: str
    min_cluster_size: float
    ks: NDArray[np.intp] = field(repr=False)
    scores: NDArray[np.float64] = field(repr=False)
    losses: NDArray[np.float64] = field(repr=False)
    medoids: dict[int, NDArray[np.intp]] = field(repr=False)


def choose_k(
    data: Any,
    ks: Iterable[int] | None = None,
    *,
    metric: MetricLike = "euclidean",
    metric_params: MetricParams = None,
    criterion: str = "auto",
    min_cluster_size: float | None = None,
    method: str = "auto",
    n_init: int = 1,
    sample_weight: Any = None,
    fixed: Indices | None = None,
    time_limit: float | None = None,
    random_state: Any = 0,
    n_threads: int | None = None,
    progress: ProgressLike = None,
) -> KChoice:
    """Return the clustering whose number of clusters fits the data best, and every k's score.

    It costs at most one `kmedoids` call for each k, which starts from the medoids of the k before,
    and the scores. An expensive metric's matrix is computed once for all of them.

    >>> choice = choose_k([0, 1, 2, 10, 11, 12, 20, 21, 22, 1000])
    >>> choice.k, sorted(choice.best.medoids.tolist())
    (4, [1, 4, 7, 9])

    Args:
        data: Rows of features, or a matrix of distances as `metric` says.
        ks: The numbers of clusters to try. None is 2 to 20, or to half the rows if that is less.
        metric: As in `kmedoids`.
        metric_params: The metric's parameters.
        criterion: The mean "silhouette", which takes n × n distances, or the mean
            "medoid_silhouette", which takes n × k for each k. "auto" is the first up to 10,000
            rows, if `time_limit` allows.
        min_cluster_size: Smaller clusters are outliers: their rows score 0, and they are nobody's
            neighbour. None is 1% of the rows, less if k goes beyond 10, and at least 2.
        method: As in `kmedoids`, but "auto" samples from 10,000 rows on unless it has a matrix.
        n_init: How many runs to take the best of for each k. All but the first start afresh.
        sample_weight: One weight a row. A weight of 3 equals three copies, also in a size.
        fixed: Indices of medoids that must stay, for every k.
        time_limit: Seconds that all the values of k share. Every k is still scored.
        random_state: As in `kmedoids`.
        n_threads: None uses every core. The result does not depend on it.
        progress: True for a bar, or a function that takes a `Progress`.
    """
    if is_dask(data):  # reading it as an array would gather it all in this process
        raise TypeError(
            "choose_k needs data in memory, not on Dask; choose k on computed rows, such as "
            "data[::100].compute() or data.sample(frac=0.01).compute(), and give it to kmedoids"
        )
    criterion = check_choice("criterion", criterion, CRITERIA)
    seed, threads = check_seed(random_state), check_threads(n_threads)
    reporter = make_reporter(progress)
    deadline = Deadline(time_limit)
    dataset = load(data, metric, metric_params, sample_weight, threads)
    distances, n = dataset.distances, dataset.distances.n_points
    weights = None if sample_weight is None else check_weights(sample_weight, n)
    held = [] if fixed is None else check_indices("fixed", fixed, distances.n_candidates)
    counts = _check_ks(ks, distances, len(held))
    if min_cluster_size is None:
        min_cluster_size = _default_min_size(n, weights, counts[-1])
    min_cluster_size = check_number("min_cluster_size", min_cluster_size, 0)

    sweep: Sweep | None = None

    def report(*_: object) -> None:  # the bar runs over k, not over each solver's stages
        if reporter is not None:
            done, loss = (0, None) if sweep is None else (sweep.n_done, sweep.latest_loss)
            reporter("choose k", done, len(counts), loss)

    call = Call(threads, reporter and report)
    plan = make_plan(
        dataset,
        is_function=is_function(metric),
        criterion=criterion,
        method=method,
        n_init=n_init,
        largest_k=counts[-1],
        deadline=deadline,
        call=call,
    )
    sweep = Sweep(plan, weights, n_init, held, seed, deadline, call)
    curve = _Curve(Scorer(plan.dataset.distances, weights, plan.criterion, min_cluster_size, call))
    whole = curve.record(sweep.run(counts))
    if plan.is_brief:
        whole = {}
    while (k := curve.peak()) not in whole:  # finishing a search can move the peak
        whole |= curve.record([sweep.finish(curve.medoids[k].tolist())])
    if reporter is not None:
        reporter("done", 1, 1, whole[k].loss)
    return KChoice(
        k=k,
        score=curve.scores[k],
        best=whole[k],
        criterion=plan.criterion,
        min_cluster_size=min_cluster_size,
        ks=np.array(counts, np.intp),
        scores=np.array(list(curve.scores.values())),
        losses=np.array(list(curve.losses.values())),
        medoids=curve.medoids,
    )


class _Curve:
    """What is kept of each k. Labels are not, since they are as long as the data."""

    def __init__(self, scorer: Scorer) -> None:
        self.scorer = scorer
        self.scores: dict[int, float] = {}
        self.losses: dict[int, float] = {}
        self.medoids: dict[int, NDArray[np.intp]] = {}

    def record(self, results: Iterable[Clustering]) -> dict[int, Clustering]:
        """Score the results, and return the best of them by its k, if any has a score."""
        best, best_score = {}, -math.inf
        for result, score in self.scorer.scored(results):
            k = len(result.medoids)
            self.scores[k], self.losses[k], self.medoids[k] = score, result.loss, result.medoids
            if score > best_score:
                best, best_score = {k: result}, score
        return best

    def peak(self) -> int:
        scored = [k for k, score in self.scores.items() if not math.isnan(score)]
        if not scored:
            raise ValueError(
                f"no k from {min(self.scores)} to {max(self.scores)} gives two clusters of at "
                f"least min_cluster_size={self.scorer.min_cluster_size:g} rows; try larger ks or "
                "a lower min_cluster_size"
            )
        return max(scored, key=self.scores.__getitem__)


def _check_ks(ks: Iterable[int] | None, distances: Distances, n_fixed: int) -> list[int]:
    """Return distinct values, ascending."""
    most = distances.n_candidates
    if ks is None:
        if most < 2:
            raise ValueError("data offers only one medoid, so there is no k to choose")
        first = max(2, n_fixed)
        last = min(first + LARGEST_DEFAULT_K - 2, distances.n_points // 2, most)
        return list(range(first, max(first, last) + 1))
    if not isinstance(ks, Iterable):
        raise TypeError(f"ks must hold the values to try, such as range(2, 11), not {ks!r}")
    counts = sorted({check_integer("each k in ks", k, max(1, n_fixed), most) for k in ks})
    if not counts or counts[-1] < 2:
        raise ValueError(f"ks must hold a k of at least 2, not {ks!r:.60}")
    return counts


def _default_min_size(n: int, weights: NDArray[np.float64] | None, largest_k: int) -> float:
    """A tenth of an average cluster at the largest k, or at 10, and at least two rows."""
    total, row = float(n), 1.0
    if weights is not None:
        total = float(weights.sum())
        row = min(row, total / int(np.count_nonzero(weights)))  # weights may be shares, not counts
    return max(2 * row, total / (10 * max(largest_k, 10)))
