"""What "auto" means as the criterion and the method, given the data's size and the time limit."""

from __future__ import annotations

import math
import time
from typing import NamedTuple

import numpy as np

from cymedoids._choose_k.centres import FindCentre, centre_rule
from cymedoids._core.runtime.call import Call
from cymedoids._core.solvers.sample.plan import affords_swap
from cymedoids._core.source.handle import Distances
from cymedoids._core.source.matrix import stored_if_expensive
from cymedoids._metrics import Dataset
from cymedoids._metrics.matrices import MatrixMetric
from cymedoids._predictor import nearest
from cymedoids._validation import check_number

CRITERIA = ("auto", "silhouette", "medoid_silhouette")
MOST_ROWS_FOR_SWAP = 4000  # below the limit of `kmedoids`, since every k pays for it
LARGEST_K = 200  # by default, and in a pool: the cost grows with its square
MOST_ROWS_FOR_WHOLE_SEARCHES = 20_000
FEWEST_POOLED_KS = 4
MOST_ROWS_FOR_RESTARTS = 2000  # from here on, "auto" is one run in `kmedoids` too
FEWEST_SCORED_ROWS, MOST_SCORED_ROWS = 2000, 5000
SCORED_ROWS_PER_MEDOID = 10
SCORING_NANOSECONDS = 1e9  # nominal, for a pass over the pairs of a sample
SHARE_FOR_ALL_PAIRS = 0.5  # of the time limit, the most that one pass over them may take


class Deadline:
    def __init__(self, time_limit: float | None) -> None:
        seconds = math.inf if time_limit is None else check_number("time_limit", time_limit, 0)
        self.is_set, self._end = time_limit is not None, time.monotonic() + seconds

    def seconds_left(self) -> float:
        return max(self._end - time.monotonic(), 0)

    def share(self, n_parts: int) -> float | None:
        """The `time_limit` for one of the parts that are still to be done."""
        return self.seconds_left() / n_parts if self.is_set else None


class Plan(NamedTuple):
    dataset: Dataset  # with an expensive metric's matrix, if that pays
    criterion: str
    n_scored: int  # the rows whose silhouettes make a score
    method: str
    find_centre: FindCentre | None  # if only the best k is searched among all the rows
    restarts_best: bool  # the best k gets the further starts of n_init="auto"


def make_plan(
    dataset: Dataset,
    *,
    is_function: bool,
    criterion: str,
    method: str,
    n_init: int | str,
    ks: list[int],
    deadline: Deadline,
    call: Call,
) -> Plan:
    distances, n_scored = dataset.distances, dataset.distances.n_points
    largest_k = ks[-1]
    affordable_pairs = math.inf
    if deadline.is_set:
        seconds = SHARE_FOR_ALL_PAIRS * deadline.seconds_left()
        affordable_pairs = seconds / _seconds_for_a_pair(distances, is_function)
    if criterion == "auto":
        n_sampled = min(n_scored, _sample_size(distances, largest_k))
        criterion = "medoid_silhouette"
        if distances.same_points and n_sampled**2 <= affordable_pairs:
            criterion, n_scored = "silhouette", n_sampled
    if criterion == "silhouette" and not distances.same_points:
        raise ValueError(
            "criterion='silhouette' needs the distances among the points, not metric='costs'; "
            "use 'medoid_silhouette'"
        )
    scores_all_pairs = criterion == "silhouette" and n_scored == distances.n_points
    has_time = distances.n_points * distances.n_candidates <= affordable_pairs
    if method == "auto" and not scores_all_pairs and not affords_swap(distances, largest_k):
        method = "sample"
    if scores_all_pairs or (has_time and method not in ("sample", "alternate")):
        dataset = dataset._replace(distances=stored_if_expensive(call, distances))
    has_matrix = isinstance(dataset.metric, MatrixMetric) or dataset.distances is not distances
    if method == "auto" and distances.n_points > MOST_ROWS_FOR_SWAP and not has_matrix:
        method = "sample"
    is_pooled = (
        distances.n_points > MOST_ROWS_FOR_WHOLE_SEARCHES
        and method == "sample"
        and n_init in ("auto", 1)
        and n_scored < distances.n_points
        and len(ks) >= FEWEST_POOLED_KS
        and largest_k <= LARGEST_K
    )
    find_centre = centre_rule(dataset) if is_pooled else None
    restarts_best = (
        n_init == "auto"
        and method in ("auto", "swap")
        and distances.n_points <= MOST_ROWS_FOR_RESTARTS
    )
    return Plan(dataset, criterion, n_scored, method, find_centre, restarts_best)


def _sample_size(distances: Distances, largest_k: int) -> int:
    """The standard error of a mean silhouette is about 0.2 / √size."""
    affordable = math.isqrt(int(SCORING_NANOSECONDS / (distances.nanoseconds + 1)))
    size = min(max(affordable, FEWEST_SCORED_ROWS), MOST_SCORED_ROWS)
    return max(size, SCORED_ROWS_PER_MEDOID * largest_k)


def _seconds_for_a_pair(distances: Distances, is_function: bool) -> float:
    """A user's function may take any time, so one column of it is timed."""
    if not is_function:
        return 1e-9 * (distances.nanoseconds + 0.1)
    start = time.perf_counter()
    nearest(distances, np.zeros(1, np.intp), 1)
    return (time.perf_counter() - start) / distances.n_points + 1e-9
