"""The searches on large data, where all the values of k share each pass over the rows.

A weighted sample of the rows judges, and a small pool of rows are the candidates. The first pool is
random. Then each cluster of each k nominates the rows nearest to its centre, which in many
dimensions are far better than any of a random few, and the searches go on among those.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cymedoids._choose_k.judges import Judges
from cymedoids._choose_k.nominees import Nominator
from cymedoids._choose_k.plan import LARGEST_K
from cymedoids._choose_k.scores import Floats, Indices, Partition
from cymedoids._choose_k.sweep import Sweep, search_among
from cymedoids._core.source.handle import Distances
from cymedoids._core.source.matrix import stored_if_expensive
from cymedoids._core.source.subsets import subset_of
from cymedoids._core.surveys import losses_of
from cymedoids._predictor import nearest
from cymedoids._result import Clustering
from cymedoids._sampling import draw_sample

PILOT_ROWS, PILOT_MEDOIDS = 1000, 20
# Judged by m rows, a medoid's loss is about 1 / 2m above the best one's.
JUDGES_PER_MEDOID = 100
ROWS_PER_JUDGE, FEWEST_JUDGES, MOST_JUDGES = 16, 4000, 6000
FIRST_POOL_PER_MEDOID, JUDGES_PER_FIRST_CANDIDATE = 5, 12
MOST_NOMINATIONS = 4
LEAST_GAIN = 0.005  # of the mean loss, after which another nomination follows


class Pool(NamedTuple):
    rows: Indices  # ascending
    distances: Distances  # from the judges


class PooledSweep(Sweep):
    def run(self, ks: list[int]) -> Iterator[Partition]:
        self.n_planned += len(ks)
        distances = self.plan.dataset.distances
        size = min(max(distances.n_points // ROWS_PER_JUDGE, FEWEST_JUDGES), MOST_JUDGES)
        rows, weights = self._judges.draw(max(size, JUDGES_PER_MEDOID * ks[-1]))
        size = max(size // JUDGES_PER_FIRST_CANDIDATE, FIRST_POOL_PER_MEDOID * ks[-1])
        pool = self._pool(rows, weights, [self._first_pool(rows, weights, size)])
        medoids, found = np.array(self.latest, np.intp), []
        for k in ks:
            found.append(self._search(pool, k, medoids))
            medoids = found[-1].medoids
        for _ in range(MOST_NOMINATIONS):
            if self.deadline.seconds_left() == 0:
                break
            nominees = self._nominator.nominate(rows, weights, found)
            pool = self._pool(rows, weights, [nominees, *(each.medoids for each in found)])
            before = sum(each.loss for each in found)
            found = [self._search(pool, len(each.medoids), each.medoids) for each in found]
            if sum(each.loss for each in found) >= (1 - LEAST_GAIN) * before:
                break

        losses = losses_of(self.call, distances, [each.medoids for each in found])
        for each, loss in zip(found, losses.tolist(), strict=True):
            labels, _ = self.scorer.assign(each.medoids)
            sizes = np.bincount(each.labels, weights, len(each.medoids)).astype(np.float64)
            self.latest, self.latest_loss = each.medoids.tolist(), loss
            yield Partition(each.medoids, loss, labels, sizes, None)
            self.n_done += 1

    @cached_property
    def _judges(self) -> Judges:
        distances = self.plan.dataset.distances
        rows, weights = draw_sample(distances.n_points, distances.weights, PILOT_ROWS, self.seed)
        pilot = subset_of(distances, rows).restricted(np.ones(len(rows), np.uint8))
        pilot = pilot if weights is None else pilot.weighted(weights)
        k = min(PILOT_MEDOIDS, len(rows))
        medoids = rows[search_among(pilot, k, self.call, random_state=self.seed).medoids]
        _, costs = nearest(distances, medoids, self.n_threads)
        return Judges(distances.weights, costs, JUDGES_PER_MEDOID * LARGEST_K, self.seed)

    @cached_property
    def _nominator(self) -> Nominator:
        assert self.plan.find_centre is not None
        return Nominator(self.plan.dataset, self.plan.find_centre, self.call, self.n_threads)

    def _first_pool(self, judges: Indices, weights: Floats, size: int) -> Indices:
        """A group with no row in it is never found, so it favours those that lack a medoid."""
        rows, _ = self._judges.draw(size)
        if self.latest:
            among = subset_of(self.plan.dataset.distances, judges, np.array(self.latest))
            _, costs = nearest(among, np.arange(len(self.latest)), self.n_threads)
            if costs.any():
                needs = weights * (costs / costs.max()) ** 2
                rows = np.append(
                    rows, judges[draw_sample(len(judges), needs, size, self.seed).rows]
                )
        pool = np.unique(self._nominator.stand_ins(rows))
        if len(pool) < size:  # a few rows have all the weight, or few are candidates
            eligible = self._nominator.eligible
            more = draw_sample(self.plan.dataset.distances.n_eligible, None, size, self.seed).rows
            pool = np.append(pool, more if eligible is None else eligible[more])
        return pool

    def _pool(self, judges: Indices, weights: Floats, parts: list[Indices]) -> Pool:
        rows = np.unique(np.concatenate([*parts, np.array(self.latest, np.intp)]))
        among = subset_of(self.plan.dataset.distances, judges, rows)
        return Pool(rows, stored_if_expensive(self.call, among).weighted(weights))

    def _search(self, pool: Pool, k: int, start: Indices) -> Clustering:
        """Its labels, distances and loss are those of the judges."""
        result = search_among(
            pool.distances,
            k,
            self.call,
            init=pool.rows.searchsorted(start),
            fixed=pool.rows.searchsorted(self.fixed),
            time_limit=self.deadline.share(self.n_planned - self.n_done + 1),
            random_state=(self.seed + k) % 2**64,
            is_final=True,
        )
        result.medoids = pool.rows[result.medoids]
        return result
