"""The searches: one for each k, from the medoids of the k before."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from cymedoids._choose_k.plan import Deadline, Plan
from cymedoids._choose_k.scores import Partition, Scorer
from cymedoids._core.runtime.call import Call
from cymedoids._core.solvers.methods import automatic_runs
from cymedoids._core.source.handle import Distances
from cymedoids._metrics import Dataset
from cymedoids._metrics.matrices import MatrixMetric
from cymedoids._result import Clustering
from cymedoids._solving import solve

ENOUGH_TIES = 5  # once so many fresh starts end at the best loss, more hardly ever beat it


def search_among(
    distances: Distances, k: int, call: Call, is_final: bool = False, **options: Any
) -> Clustering:
    """One swap search on bare distances, such as those of a sample."""
    dataset = Dataset(MatrixMetric("costs"), None, distances)
    return solve(dataset, k, call=call, method="swap", n_init=1, is_final=is_final, **options)


@dataclass
class Sweep:
    plan: Plan
    scorer: Scorer
    n_init: int | str
    fixed: list[int]
    candidates: Any
    seed: int
    deadline: Deadline
    call: Call
    n_threads: int
    n_planned: int = 0
    n_done: int = 0
    latest_loss: float | None = None

    def __post_init__(self) -> None:
        self.latest = self.fixed  # the medoids from which the next k starts

    def run(self, ks: list[int]) -> Iterator[Partition]:
        self.n_planned += len(ks)
        n_init = 1 if self.n_init == "auto" else self.n_init
        for k in ks:
            time_limit = self.deadline.share(self.n_planned - self.n_done)
            result = self._solve(k, self.latest, time_limit, self.seed + k, n_init)
            self.latest, self.latest_loss = result.medoids.tolist(), result.loss
            yield self.scorer.partition(result)
            self.n_done += 1

    def finish(self, medoids: list[int]) -> Partition:
        """Give a k what only the best one gets: a search among all the rows, or further starts."""
        k = len(medoids)
        n_starts = automatic_runs(self.plan.dataset.distances, k) if self.plan.restarts_best else 0
        best, n_ties = self._solve(k, medoids, self.deadline.share(1), self.seed + k), 0
        for run in range(1, n_starts + 1):
            if n_ties == ENOUGH_TIES or self.deadline.seconds_left() == 0:
                break
            fresh = self._solve(k, self.fixed, self.deadline.share(1), self.seed + k + (run << 32))
            if math.isclose(fresh.loss, best.loss, rel_tol=1e-12):
                n_ties += 1
            elif fresh.loss < best.loss:
                best, n_ties = fresh, 0
        return self.scorer.partition(best)

    def _solve(
        self, k: int, start: list[int], time_limit: float | None, seed: int, n_init: int | str = 1
    ) -> Clustering:
        return solve(
            self.plan.dataset,
            k,
            call=self.call,
            method=self.plan.method,
            init=start,
            n_init=n_init,
            fixed=self.fixed,
            candidates=self.candidates,
            is_final=False,
            time_limit=time_limit,
            random_state=seed % 2**64,
        )
