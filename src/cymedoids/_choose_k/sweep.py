"""The searches: one for each k, from the medoids of the k before."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from cymedoids._choose_k.plan import Deadline, Plan
from cymedoids._core.runtime.call import Call
from cymedoids._core.source.handle import Distances
from cymedoids._core.source.subsets import subset_of
from cymedoids._metrics import Dataset
from cymedoids._metrics.matrices import MatrixMetric
from cymedoids._result import Clustering
from cymedoids._sampling import draw_sample
from cymedoids._solving import solve

# A brief search ends with the first round that gains a smaller share of the loss, or moves a
# smaller share of the rows to other clusters. The next k's rounds go on improving its medoids.
LEAST_GAIN = 0.003
LEAST_MOVED = 0.05
ROWS_COMPARED = 20_000
PILOT_ROWS, PILOT_ROWS_PER_MEDOID = 4000, 4


def search_among(distances: Distances, k: int, call: Call, **options: Any) -> Clustering:
    """One swap search on bare distances, such as those of a sample."""
    dataset = Dataset(MatrixMetric("costs"), None, distances)
    return solve(dataset, k, call=call, method="swap", n_init=1, is_final=False, **options)


@dataclass
class Sweep:
    plan: Plan
    n_init: int | str
    fixed: list[int]
    candidates: Any
    seed: int
    deadline: Deadline
    call: Call
    n_planned: int = 0
    n_done: int = 0
    latest: Clustering | None = None

    def run(self, ks: list[int]) -> Iterator[Clustering]:
        self.n_planned += len(ks)
        for k in ks:
            start = self.fixed if self.latest is None else self.latest.medoids.tolist()
            n_searches = self.n_planned - self.n_done + self.plan.is_brief  # one is for `finish`
            deadline = Deadline(self.deadline.share(n_searches))
            if self.plan.is_brief:
                self.latest = self._search_briefly(k, start, deadline)
            else:
                n_init = 1 if self.n_init == "auto" else self.n_init
                self.latest = self._solve(k, start, deadline, n_init=n_init)
            yield self.latest
            self.n_done += 1

    def finish(self, medoids: list[int]) -> Clustering:
        """Give a k what only the best one gets: the end of a brief search, or further starts."""
        results = [self._solve(len(medoids), medoids, self.deadline, n_init=1)]
        if self.plan.restarts_best and self.deadline.seconds_left() > 0:
            results.append(self._solve(len(medoids), self.fixed, self.deadline, n_init="auto"))
        return min(results, key=lambda result: result.loss)

    def _search_briefly(self, k: int, start: list[int], deadline: Deadline) -> Clustering:
        result = self._solve(k, self._search_pilot(k, start, deadline), deadline, max_iter=0)
        for turn in itertools.count(1):
            before = result
            result = self._solve(k, result.medoids.tolist(), deadline, turn, max_iter=1)
            gain = before.loss - result.loss
            if gain <= LEAST_GAIN * before.loss or _share_moved(before, result) <= LEAST_MOVED:
                break
        return result

    def _search_pilot(self, k: int, start: list[int], deadline: Deadline) -> list[int]:
        """Add the new medoids on a sample, which the core does only as part of a round."""
        distances = self.plan.dataset.distances
        size = max(PILOT_ROWS, PILOT_ROWS_PER_MEDOID * k)
        rows, weights = draw_sample(distances.n_points, distances.weights, size, [self.seed, k])
        ids = np.union1d(rows, np.array(start, np.intp))
        among = subset_of(distances, ids)
        if among.n_eligible < k:  # a few rows have all the weight, or few are candidates
            return start
        copies = np.bincount(ids.searchsorted(rows), weights, len(ids)).astype(np.float64)
        found = search_among(
            among.weighted(copies),
            k,
            self.call,
            init=ids.searchsorted(start),
            fixed=ids.searchsorted(self.fixed),
            time_limit=deadline.share(2),
            random_state=(self.seed + k) % 2**64,
        )
        medoids: list[int] = ids[found.medoids].tolist()
        return medoids

    def _solve(
        self, k: int, start: list[int], deadline: Deadline, turn: int = 0, **options: Any
    ) -> Clustering:
        return solve(
            self.plan.dataset,
            k,
            call=self.call,
            method=self.plan.method,
            init=start,
            fixed=self.fixed,
            candidates=self.candidates,
            is_final=False,
            time_limit=deadline.share(1),
            random_state=(self.seed + k + (turn << 32)) % 2**64,
            **options,
        )


def _share_moved(before: Clustering, after: Clustering) -> float:
    """About how many of the rows left their cluster's majority, whatever its number is now."""
    step, k = max(1, len(before.labels) // ROWS_COMPARED), len(before.medoids)
    pairs, sizes = np.unique(before.labels[::step] * k + after.labels[::step], return_counts=True)
    stayed = np.zeros(k, np.intp)
    np.maximum.at(stayed, pairs // k, sizes)
    return float(1 - stayed.sum() / sizes.sum())
