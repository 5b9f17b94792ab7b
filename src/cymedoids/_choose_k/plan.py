"""What "auto" means as the criterion and the method, given the data's size and the time limit."""

from __future__ import annotations

import math
import time
from typing import NamedTuple

import numpy as np

from cymedoids._core.runtime.call import Call
from cymedoids._core.solvers.sample.plan import affords_swap
from cymedoids._core.source.handle import Distances
from cymedoids._core.source.matrix import stored_if_expensive
from cymedoids._metrics import Dataset
from cymedoids._metrics.matrices import MatrixMetric
from cymedoids._result import nearest
from cymedoids._validation import check_number

CRITERIA = ("auto", "silhouette", "medoid_silhouette")
MOST_ROWS_FOR_ALL_PAIRS = 10_000  # below the limit of `kmedoids`, since every k pays for them
MOST_ROWS_FOR_WHOLE_SEARCHES = 100_000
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
    method: str
    is_brief: bool  # only the best k gets a whole search


def make_plan(
    dataset: Dataset,
    *,
    is_function: bool,
    criterion: str,
    method: str,
    n_init: int,
    largest_k: int,
    deadline: Deadline,
    call: Call,
) -> Plan:
    distances = dataset.distances
    is_small = distances.n_points <= MOST_ROWS_FOR_ALL_PAIRS
    has_time = not deadline.is_set or (
        _seconds_for_all_pairs(distances, is_function)
        <= SHARE_FOR_ALL_PAIRS * deadline.seconds_left()
    )
    if criterion == "auto":
        affordable = distances.same_points and is_small and has_time
        criterion = "silhouette" if affordable else "medoid_silhouette"
    if criterion == "silhouette" and not distances.same_points:
        raise ValueError(
            "criterion='silhouette' needs the distances among the points, not metric='costs'; "
            "use 'medoid_silhouette'"
        )
    if method == "auto" and criterion != "silhouette" and not affords_swap(distances, largest_k):
        method = "sample"
    if criterion == "silhouette" or (has_time and method not in ("sample", "alternate")):
        dataset = dataset._replace(distances=stored_if_expensive(call, distances))
    has_matrix = isinstance(dataset.metric, MatrixMetric) or dataset.distances is not distances
    if method == "auto" and not is_small and not has_matrix:
        method = "sample"
    is_brief = (
        distances.n_points > MOST_ROWS_FOR_WHOLE_SEARCHES
        and (method, criterion) == ("sample", "medoid_silhouette")
        and n_init == 1
        and not has_matrix
    )
    return Plan(dataset, criterion, method, is_brief)


def _seconds_for_all_pairs(distances: Distances, is_function: bool) -> float:
    """A user's function may take any time, so one column of it is timed."""
    if not is_function:
        return 1e-9 * distances.nanoseconds * distances.n_points * distances.n_candidates
    start = time.perf_counter()
    nearest(distances, np.zeros(1, np.intp), 1)
    return (time.perf_counter() - start) * distances.n_candidates
