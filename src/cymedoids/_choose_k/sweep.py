"""The searches: one for each k, from the medoids of the k before."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cymedoids._choose_k.plan import Deadline, Plan
from cymedoids._core.runtime.call import Call
from cymedoids._core.solvers.sample.plan import effort_for
from cymedoids._kmedoids import solve
from cymedoids._metrics import Dataset
from cymedoids._result import Clustering

# A brief search ends with the first round that gains a smaller share of the loss, or moves a
# smaller share of the rows to other clusters. The next k's rounds go on improving its medoids.
LEAST_GAIN = 0.003
LEAST_MOVED = 0.05
ROWS_COMPARED = 20_000


@dataclass
class Sweep:
    plan: Plan
    weights: NDArray[np.float64] | None
    n_init: int
    fixed: list[int]
    seed: int
    deadline: Deadline
    call: Call
    n_done: int = 0
    latest_loss: float | None = None

    def run(self, ks: list[int]) -> Iterator[Clustering]:
        start = self.fixed
        for self.n_done, k in enumerate(ks):
            n_searches = len(ks) - self.n_done + self.plan.is_brief  # one is left for `finish`
            deadline = Deadline(self.deadline.share(n_searches))
            if self.plan.is_brief:
                result = self._search_briefly(k, start, deadline)
            else:
                result = self._solve(k, start, deadline, n_init=self.n_init)
            start, self.latest_loss = result.medoids.tolist(), result.loss
            yield result

    def finish(self, medoids: list[int]) -> Clustering:
        """Carry a brief search on to its end."""
        return self._solve(len(medoids), medoids, self.deadline)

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
        metric, rows, distances = self.plan.dataset
        n, random = distances.n_points, np.random.default_rng([self.seed, k])
        chances = None if self.weights is None else self.weights / self.weights.sum()
        drawn = random.choice(n, effort_for(n, k, distances)["pilot"], p=chances)
        ids = np.union1d(drawn, [*start, *range(k)])  # few rows may have all the weight
        copies = np.bincount(ids.searchsorted(drawn), minlength=len(ids))
        pilot_rows = metric.take(rows, ids)
        among = metric.distances(pilot_rows, None, 1).weighted(copies.astype(np.float64))
        found = solve(
            Dataset(metric, pilot_rows, among),
            k,
            call=self.call,
            method="swap",
            init=ids.searchsorted(start),
            fixed=ids.searchsorted(self.fixed),
            time_limit=deadline.share(2),
            random_state=random,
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
