"""`choose_k`: clusters for each k in turn, and scores the results."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cymedoids._candidates import check_candidates, restrict
from cymedoids._choose_k.choice import KChoice
from cymedoids._choose_k.groups import has_groups
from cymedoids._choose_k.growth import first_ks, further_ks
from cymedoids._choose_k.plan import CRITERIA, Deadline, make_plan
from cymedoids._choose_k.pool import PooledSweep
from cymedoids._choose_k.resolution import least_width
from cymedoids._choose_k.scores import Partition, Scorer
from cymedoids._choose_k.sweep import Sweep
from cymedoids._choose_k.tails import fewest_medoids
from cymedoids._core.own_distances import distances_to_own
from cymedoids._core.runtime.call import Call
from cymedoids._core.source.handle import Distances
from cymedoids._metrics import MetricLike, MetricParams, is_function, load
from cymedoids._progress import ProgressLike, make_reporter
from cymedoids._result import Clustering
from cymedoids._sampling import draw_sample
from cymedoids._solving import Indices, check_n_init
from cymedoids._validation import (
    check_choice,
    check_indices,
    check_integer,
    check_number,
    check_seed,
    check_threads,
    is_dask,
)


def choose_k(
    data: Any,
    ks: Iterable[int] | None = None,
    *,
    metric: MetricLike = "euclidean",
    metric_params: MetricParams = None,
    scale: bool = False,
    criterion: str = "auto",
    min_cluster_size: float | None = None,
    method: str = "auto",
    n_init: int | str = "auto",
    sample_weight: Any = None,
    fixed: Indices | None = None,
    candidates: Any = None,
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
        ks: The numbers of clusters to try. None is 2 to 20, and goes on while the score rises, up
            to 200 or half the rows.
        metric: As in `kmedoids`.
        metric_params: The metric's parameters.
        scale: Whether to standardize the columns, as in `kmedoids`.
        criterion: The mean "silhouette", which takes n × n distances, or the mean
            "medoid_silhouette", which takes n × k for each k. "auto" is the first, beyond
            5,000 rows on a sample of them, if `time_limit` allows.
        min_cluster_size: Smaller clusters are outliers: their rows score 0, and they are nobody's
            neighbour. None is 1% of the rows, less if k goes beyond 10, and at least 2. None
            also passes over a k whose further medoids only trim the tails of the groups.
        method: As in `kmedoids`, but "auto" samples from 4,000 rows on unless it has a matrix.
        n_init: How many runs to take the best of for each k. All but the first start afresh.
            "auto" is one, and for the best k up to as many further starts as `kmedoids` makes.
        sample_weight: One weight a row. A weight of 3 equals three copies, also in a size.
        fixed: Indices of medoids that must stay, for every k.
        candidates: The rows that may be medoids, with the same default as in `kmedoids`.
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
    check_n_init(n_init)
    dataset = load(data, metric, metric_params, sample_weight, threads, scale)
    n_points, n_candidates = dataset.distances.n_points, dataset.distances.n_candidates
    held = [] if fixed is None else check_indices("fixed", fixed, n_candidates)
    if candidates is not None:
        candidates = check_candidates(candidates, n_candidates, 1, held, len(held))
        n_candidates = int(candidates.sum())
    if n_candidates < 2:
        raise ValueError("data offers only one medoid, so there is no k to choose")
    most = min(n_points // 2, n_candidates)
    counts = first_ks(len(held), most) if ks is None else _check_ks(ks, len(held), n_candidates)
    if candidates is not None or method != "pam":
        dataset = restrict(dataset, candidates, counts[-1], held, len(held))
    min_size = _min_size_by_k(min_cluster_size, dataset.distances, counts[-1])

    sweep: Sweep | None = None

    def report(*_: object) -> None:  # the bar runs over k, not over each solver's stages
        if reporter is None:
            return
        if sweep is None or sweep.latest_loss is None:
            reporter("choose k", 0, len(counts), None)
        else:
            done = min(sweep.n_done, sweep.n_planned - 1)
            reporter("choose k", done, sweep.n_planned, sweep.latest_loss)

    call = Call(threads, reporter and report)
    plan = make_plan(
        dataset,
        is_function=is_function(metric),
        criterion=criterion,
        method=method,
        n_init=n_init,
        ks=counts,
        deadline=deadline,
        call=call,
    )
    distances, sample = plan.dataset.distances, None
    if plan.n_scored < n_points:
        sample = draw_sample(n_points, distances.weights, plan.n_scored, seed)
    scorer = Scorer(distances, plan.criterion, sample, min_size, least_width(distances, call), call)
    kind = Sweep if plan.find_centre is None else PooledSweep
    sweep = kind(plan, scorer, n_init, held, candidates, seed, deadline, call, threads)
    curve = _Curve(scorer)
    whole = curve.record(sweep.run(counts))
    if ks is None:
        for stretch in further_ks(curve.scores, min(most, distances.n_eligible), sweep, scorer):
            whole |= curve.record(sweep.run(stretch))
    if plan.restarts_best:
        whole = {}
    while (k := curve.peak()) not in whole:  # finishing a search can move the peak
        whole |= curve.record([sweep.finish(curve.medoids[k].tolist())])
    peak = best = whole[k]
    while min_cluster_size is None:  # finishing a search can also change its groups
        k = fewest_medoids(scorer.partition(peak), curve.scored_medoids(), scorer)
        if k in whole:
            best = whole[k]
            break
        whole |= curve.record([sweep.finish(curve.medoids[k].tolist())])
    best.distances = distances_to_own(call, distances, best.medoids, best.labels)
    best._weights = copy.copy(distances.weights)
    verdict = has_groups(dataset, peak, scorer, seed) if deadline.seconds_left() > 0 else None
    if reporter is not None:
        reporter("done", 1, 1, best.loss)
    return KChoice(
        k=k,
        score=curve.scores[k],
        best=best,
        has_groups=verdict,
        criterion=plan.criterion,
        min_cluster_size=min_size(k),
        ks=np.array(list(curve.scores), np.intp),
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

    def record(self, results: Iterable[Partition]) -> dict[int, Clustering]:
        """Score the results, and return the best of them by its k, if any has a score."""
        best, best_score = {}, -math.inf
        for result, score in self.scorer.scored(results):
            k = len(result.medoids)
            self.scores[k], self.losses[k], self.medoids[k] = score, result.loss, result.medoids
            if score > best_score:
                best, best_score = {} if result.whole is None else {k: result.whole}, score
        return best

    def scored_medoids(self) -> dict[int, NDArray[np.intp]]:
        return {k: self.medoids[k] for k, score in self.scores.items() if not math.isnan(score)}

    def peak(self) -> int:
        scored = self.scored_medoids()
        if not scored:
            raise ValueError(
                f"no k from {min(self.scores)} to {max(self.scores)} gives two clusters of at "
                f"least min_cluster_size={self.scorer.min_size(2):g} rows; try larger ks or "
                "a lower min_cluster_size"
            )
        return max(scored, key=self.scores.__getitem__)


def _check_ks(ks: Iterable[int], n_fixed: int, most: int) -> list[int]:
    """Return distinct values, ascending."""
    if not isinstance(ks, Iterable):
        raise TypeError(f"ks must hold the values to try, such as range(2, 11), not {ks!r}")
    counts = sorted({check_integer("each k in ks", k, max(1, n_fixed), most) for k in ks})
    if not counts or counts[-1] < 2:
        raise ValueError(f"ks must hold a k of at least 2, not {ks!r:.60}")
    return counts


def _min_size_by_k(
    given: float | None, distances: Distances, largest_k: int
) -> Callable[[int], float]:
    """By default a tenth of an average cluster at the largest k or at 10, and at least 2 rows."""
    if given is not None:
        size = check_number("min_cluster_size", given, 0)
        return lambda k: size
    total, row = float(distances.n_points), 1.0
    if (weights := distances.weights) is not None:
        total = float(weights.sum())
        row = min(row, total / int(np.count_nonzero(weights)))  # weights may be shares, not counts
    return lambda k: max(2 * row, total / (10 * max(k, largest_k, 10)))
