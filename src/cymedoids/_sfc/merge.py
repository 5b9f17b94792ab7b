"""SFC's step 5: merge clusters, the pair with the closest medoids first.

The outcome is that of trying every pair in turn, but nearly all pairs are refused in bulk. A point
that would get a negative silhouette in one union is checked against every other partner of its
cluster at once, and *vetoes* those that would do the same. A veto lapses when the foreign cluster
that the point prefers is merged itself.
"""

from __future__ import annotations

import heapq
import operator
from bisect import bisect_left
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cymedoids._core.sfc.cluster_sums import ClusterSums
from cymedoids._sfc.split import (
    TIE,
    BeginStage,
    Floats,
    Indices,
    Partition,
    group_positions,
    mean_within,
)

SINGLE_ROWS = 6  # doubtful points that are tried alone before the rest are surveyed together
NOBODY = -1


@dataclass
class Merged:
    medoids: Indices
    labels: Indices
    loss: float
    unsatisfied: Indices


class Standings:
    """What is known of each point under a partition. Merges keep the bounds valid."""

    def __init__(self, sums: ClusterSums, labels: Indices) -> None:
        points = np.arange(len(labels))
        # The total distance to its own cluster, and lower bounds of the mean distances to the
        # nearest foreign cluster, the neighbour, and to any further one.
        self.outward, _, self.nearest, self.second, self.neighbour = sums.survey(
            points, points, labels
        )
        # The same in the other direction, which is the one that counts for a medoid.
        self.inward, self.nearest_inward = self.outward, self.nearest
        if not sums.symmetric:
            self.inward, _, self.nearest_inward, _, _ = sums.survey(points, points, labels, True)


@dataclass(eq=False)
class Veto:
    cluster: int
    refused: NDArray[np.uint8]  # a bit for each cluster
    preferred: list[int]


class Vetoes:
    """A bit for each ordered pair of clusters: whether a member of the first refuses the second."""

    def __init__(self, n_clusters: int) -> None:
        self.n_clusters = n_clusters
        # By column, since a row has an eighth as many bytes to gather.
        self.bits = np.zeros((n_clusters, (n_clusters + 7) // 8), dtype=np.uint8, order="F")
        self.cast_by: list[set[Veto]] = [set() for _ in range(n_clusters)]
        self.resting_on: list[set[Veto]] = [set() for _ in range(n_clusters)]

    def add(self, cluster: int, refused: NDArray[np.bool_], preferred: list[int]) -> None:
        veto = Veto(cluster, np.packbits(refused, bitorder="little"), preferred)
        self.bits[cluster] |= veto.refused
        self.cast_by[cluster].add(veto)
        for other in preferred:
            self.resting_on[other].add(veto)

    def between(self, a: int, b: int) -> bool:
        return bool((self.bits[a, b >> 3] >> (b & 7) | self.bits[b, a >> 3] >> (a & 7)) & 1)

    def involving(self, cluster: int) -> NDArray[np.bool_]:
        by_it = np.unpackbits(self.bits[cluster], count=self.n_clusters, bitorder="little")
        involved: NDArray[np.bool_] = (by_it | self._against(cluster)).view(np.bool_)
        return involved

    def _against(self, cluster: int) -> NDArray[Any]:
        return self.bits[:, cluster >> 3] >> (cluster & 7) & 1

    def merge(self, kept: int, gone: int) -> set[int]:
        """Return the clusters that lose a veto.

        Other vetoes by or against a part pass to the union: the other part is no nearer to the
        point than the cluster that it prefers, so adding that part cannot reconcile it.
        """
        self.bits[:, kept >> 3] |= self._against(gone) << (kept & 7)
        self.bits[kept] |= self.bits[gone]
        for veto in self.cast_by[gone]:
            veto.cluster = kept
        self.cast_by[kept] |= self.cast_by[gone]
        self.cast_by[gone].clear()
        losers = set()
        for veto in self.resting_on[kept] | self.resting_on[gone]:
            losers.add(veto.cluster)
            self.cast_by[veto.cluster].remove(veto)
            for other in veto.preferred:
                self.resting_on[other].remove(veto)
        for cluster in losers:
            self.bits[cluster] = 0
            for veto in self.cast_by[cluster]:
                self.bits[cluster] |= veto.refused
        return losers


class Merger:
    """A union takes the place of its first part in all the arrays by cluster."""

    def __init__(
        self,
        sums: ClusterSums,
        weights: Floats,
        partition: Partition,
        standings: Standings,
        delta: float,
    ) -> None:
        self.sums, self.weights = sums, weights
        self.delta = min(delta, 1e18)  # infinity times a singleton's zero would be NaN
        self.medoids, self.labels = partition.medoids.copy(), partition.labels.copy()
        self.outward, self.inward = standings.outward.copy(), standings.inward.copy()
        self.nearest, self.second = standings.nearest.copy(), standings.second.copy()
        self.neighbour = standings.neighbour.copy()
        self.k = self.n_alive = k = len(self.medoids)
        self.members = group_positions(self.labels, k)
        self.alive = np.ones(k, dtype=np.bool_)
        self.home = np.arange(k)  # where each of the first clusters is now
        self.weight = np.asarray(np.bincount(self.labels, weights), dtype=np.float64)
        self.spread = self.weight * mean_within(  # N × AvgD
            self.inward[self.medoids], self.weight, weights[self.medoids]
        )
        self.least_cost, self.least_gap = np.full((2, k), np.inf)
        np.minimum.at(self.least_cost, self.labels, self.inward)
        np.minimum.at(self.least_gap, self.labels, standings.nearest_inward)
        self.lightest = min(weights.min(), 1)
        self.vetoes = Vetoes(k)

        # A pair's turn is the distance between its medoids and then their numbers, held as a
        # complex number because NumPy orders those by real and then by imaginary part. A pair has
        # been refused if its turn is at most the latest that came while both clusters existed.
        self.born = np.zeros(k, dtype=np.intp)  # after this many merges
        self.latest_turn_since = np.full(k, -1, dtype=np.complex128)  # by time of birth
        # Each cluster has one entry, for the next of its pairs: (turn, cluster, ticket, partner,
        # the partner's birth). Untouched clusters leave each pair to the one with the lower medoid.
        self.queue: list[tuple[float, float, int, int, int, int]] = []
        self.tickets = [0] * k
        self.untouched = [True] * k

    def run(self, begin_stage: BeginStage) -> Merged:
        begin_stage("merge", lambda: self.k - self.n_alive)
        self.sums.hold_medoids(self.medoids)
        n = len(self.labels)
        # A cluster looks for its first pair no earlier than that pair could have its turn.
        self.queue = [(0, m * n, c, 0, NOBODY, 0) for c, m in enumerate(self.medoids.tolist())]
        heapq.heapify(self.queue)
        while self.queue and self.n_alive > 2:
            distance, order, cluster, ticket, partner, born = heapq.heappop(self.queue)
            if ticket != self.tickets[cluster] or not self.alive[cluster]:
                continue
            turn = np.complex128(complex(distance, order))
            if self.is_still_open(cluster, partner, born, turn):
                passed = self.latest_turn_since[: self.k - self.n_alive + 1]
                # It descends, so the entries to raise are the last ones.
                passed[bisect_left(passed, -turn, key=operator.neg) :] = turn
                if self.try_merge(cluster, partner):
                    continue
            self.queue_next_pair(cluster)
        return self.outcome()

    def is_still_open(self, cluster: int, partner: int, born: int, turn: np.complex128) -> bool:
        return bool(
            partner != NOBODY
            and self.alive[partner]
            and self.born[partner] == born
            and turn > self.latest_turn_since[max(born, self.born[cluster])]
            and not self.vetoes.between(cluster, partner)
        )

    def queue_next_pair(self, cluster: int) -> None:
        self.tickets[cluster] += 1
        medoid = self.medoids[cluster]
        possible = self.alive & ~self.vetoes.involving(cluster)
        possible &= self.medoids > medoid if self.untouched[cluster] else self.medoids != medoid
        partners = possible.nonzero()[0]
        if len(partners) == 0:
            return
        partners = partners[self.may_be_compact(cluster, partners)]
        theirs = self.medoids[partners]
        turns = np.empty(len(partners), dtype=np.complex128)
        turns.real = self.sums.to_medoids(medoid)[partners]
        turns.imag = np.minimum(theirs, medoid) * len(self.labels) + np.maximum(theirs, medoid)
        ahead = turns > self.latest_turn_since[np.maximum(self.born[partners], self.born[cluster])]
        if ahead.any():
            first = np.where(ahead, turns, np.inf).argmin()
            turn, partner = complex(turns[first]), int(partners[first])
            entry = (cluster, self.tickets[cluster], partner, int(self.born[partner]))
            heapq.heappush(self.queue, (turn.real, turn.imag, *entry))

    def may_be_compact(self, cluster: int, partners: Indices) -> NDArray[np.bool_]:
        """False where a lower bound of AvgDout exceeds δ × AvgDin, as for groups far apart."""
        weight = self.weight[cluster] + self.weight[partners]
        least_cost = np.minimum(
            self.least_cost[cluster] + self.weight[partners] * self.least_gap[cluster],
            self.least_cost[partners] + self.weight[cluster] * self.least_gap[partners],
        )
        spread = self.spread[cluster] + self.spread[partners]
        allowed = self.delta * (1 + 4 * TIE) * spread * (1 - self.lightest / weight)
        compact: NDArray[np.bool_] = least_cost <= allowed
        return compact

    def try_merge(self, a: int, b: int) -> bool:
        union = np.concatenate([self.members[a], self.members[b]])
        weight = self.weight[a] + self.weight[b]
        outward = self.outward[union] + self.totals_across(a, b, inward=False)
        if not self.all_stay_satisfied(
            a, b, union, mean_within(outward, weight, self.weights[union])
        ):
            return False
        inward = outward
        if not self.sums.symmetric:
            inward = self.inward[union] + self.totals_across(a, b, inward=True)
        cost = inward.min()
        medoid = union[inward <= cost + TIE * abs(cost)].min()
        spread = weight * float(mean_within(cost, weight, self.weights[medoid]))
        if spread > self.delta * (self.spread[a] + self.spread[b]) * (1 + TIE):
            return False

        self.outward[union], self.inward[union], self.labels[union] = outward, inward, a
        self.members[a], self.medoids[a] = np.sort(union), medoid
        self.sums.replace_medoid(a, medoid)
        self.weight[a], self.spread[a], self.least_cost[a] = weight, spread, cost
        self.least_gap[a] = min(self.least_gap[a], self.least_gap[b])
        self.home[self.home == b] = a
        self.alive[b] = False
        self.n_alive -= 1
        self.born[a] = self.k - self.n_alive
        for cluster in self.vetoes.merge(a, b) | {a}:
            self.untouched[cluster] = False
            self.queue_next_pair(cluster)
        return True

    def totals_across(self, a: int, b: int, inward: bool) -> Floats:
        """For each member of the two clusters, the total distance to the other cluster."""
        first, second = self.members[a], self.members[b]
        return np.concatenate(
            [self.sums.totals(first, second, inward), self.sums.totals(second, first, inward)]
        )

    def all_stay_satisfied(self, a: int, b: int, union: Indices, within: Floats) -> bool:
        """Whether no member's silhouette would be negative. One whose would casts its vetoes."""

        def doubtful(points: Indices, within: Floats) -> tuple[Indices, Floats]:
            """Those that the bounds do not clear, the most doubtful first."""
            neighbour = self.home[self.neighbour[points]]
            absorbed = (neighbour == a) | (neighbour == b)
            bound = np.where(absorbed, self.second[points], self.nearest[points])
            left = (within > bound * (1 + TIE)).nonzero()[0]
            left = left[np.argsort(bound[left] / within[left])]
            return points[left], within[left]

        points, within = doubtful(union, within)
        for point, mean in zip(points[:SINGLE_ROWS].tolist(), within.tolist(), strict=False):
            if not self.accepts(point, mean, a, b):
                return False
        points, within = points[SINGLE_ROWS:], within[SINGLE_ROWS:]
        if len(points) == 0:
            return True
        self.tighten_bounds(np.sort(points))
        points, within = doubtful(points, within)
        return all(self.accepts(*pair, a, b) for pair in zip(points, within, strict=True))

    def tighten_bounds(self, points: Indices) -> None:
        standing = self.sums.survey(points, np.arange(len(self.labels)), self.labels)
        self.nearest[points], self.second[points], self.neighbour[points] = standing[2:]

    def accepts(self, point: int, within: float, a: int, b: int) -> bool:
        """Whether the point is as near to the union as to any other cluster. If not, it vetoes."""
        own = int(self.labels[point])
        totals = np.maximum(self.sums.by_cluster(point, self.labels, self.k), 0)
        means = np.where(self.alive, totals / self.weight, np.inf)
        means[own] = np.inf
        nearest = self.last_of_nearest(means)
        least, means[nearest] = means[nearest], np.inf
        second = self.last_of_nearest(means)
        self.nearest[point], self.second[point], self.neighbour[point] = (
            least,
            means[second],
            nearest,
        )
        if within <= (means[second] if nearest in (a, b) else least) * (1 + TIE):
            return True

        with_each = mean_within(
            totals[own] + totals, self.weight[own] + self.weight, self.weights[point]
        )
        refused = with_each > least * (1 + TIE)
        refused[nearest] = with_each[nearest] > means[second] * (1 + TIE)
        self.vetoes.add(own, refused, [nearest, second] if refused[nearest] else [nearest])
        return False

    def last_of_nearest(self, means: Floats) -> int:
        """Of equally near clusters, the one whose turns come last lets a veto stand longest."""
        nearest = (means == means.min()).nonzero()[0]
        return int(nearest[self.medoids[nearest].argmax()])

    def unsatisfied_points(self) -> Indices:
        """At least one point with a negative silhouette from each cluster that has any."""
        labels = self.labels
        within = mean_within(self.outward, self.weight[labels], self.weights)
        negative = (within > self.nearest * (1 + TIE)) & (self.born[labels] == 0)
        suspects: Indices = negative.nonzero()[0]
        if self.n_alive == self.k:
            return suspects

        # Merging makes no silhouette negative, but it may relieve one that was.
        def still_negative(points: Indices) -> Indices:
            if len(points):
                self.tighten_bounds(points)
            still: NDArray[np.bool_] = within[points] > self.nearest[points] * (1 + TIE)
            return points[still]

        ranked = suspects[np.argsort(self.nearest[suspects] / within[suspects])]
        worst = still_negative(np.sort(ranked[np.unique(labels[ranked], return_index=True)[1]]))
        undecided = suspects[~np.isin(labels[suspects], labels[worst])]
        return np.concatenate([worst, still_negative(undecided)])

    def outcome(self) -> Merged:
        """The clusters, numbered in the order of their medoids."""
        points = self.unsatisfied_points()
        medoids = np.sort(self.medoids[self.alive])
        labels = np.searchsorted(medoids, self.medoids[self.labels])
        return Merged(medoids, labels, float(self.inward[medoids].sum()), np.unique(labels[points]))
