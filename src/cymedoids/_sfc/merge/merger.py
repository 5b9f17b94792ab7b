"""SFC's step 5: merge clusters, the pair with the closest medoids first.

The outcome is that of trying every pair in turn, but nearly all pairs are refused in bulk: by a
bound on their union's spread, or by a veto.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from cymedoids._core.sfc.cluster_sums import ClusterDistances, ClusterSums
from cymedoids._sfc.common import BeginStage, Floats, Indices, Partition, mean_within
from cymedoids._sfc.merge.clusters import Clusters
from cymedoids._sfc.merge.satisfaction import Satisfaction
from cymedoids._sfc.merge.turns import NOBODY, Turns
from cymedoids._sfc.merge.vetoes import Vetoes

# Of more partners than the first number, as many as the second are tested before the others.
MANY_PARTNERS, NEAREST_PARTNERS = 1000, 32


@dataclass
class Merged:
    medoids: Indices
    labels: Indices
    loss: float
    unsatisfied: Indices


def _nearest_then_all(partners: Indices, distances: Floats) -> Iterator[Indices]:
    """The next pair is usually with one of the nearest, which spares testing the others."""
    if len(partners) > MANY_PARTNERS:
        theirs = distances[partners]
        yield partners[theirs <= np.partition(theirs, NEAREST_PARTNERS)[NEAREST_PARTNERS]]
    yield partners


class Merger:
    def __init__(
        self,
        sums: ClusterSums,
        partition: Partition,
        outward: ClusterDistances,
        inward: ClusterDistances,
        delta: float,
    ) -> None:
        self.sums = sums
        self.clusters = clusters = Clusters(sums, partition, outward, inward, delta)
        self.turns, self.vetoes = Turns(clusters), Vetoes(clusters.k)
        self.satisfaction = Satisfaction(sums, clusters, self.vetoes, outward)
        # Untouched clusters leave each of their pairs to the one with the lower medoid.
        self.untouched = [True] * clusters.k

    def run(self, begin_stage: BeginStage) -> Merged:
        clusters = self.clusters
        begin_stage("merge", lambda: clusters.n_merges)
        self.sums.hold_medoids(clusters.medoids)
        for cluster, partner in self.turns:
            if clusters.k - clusters.n_merges <= 2:
                break
            if partner != NOBODY and not self.vetoes.between(cluster, partner):
                self.turns.note_tried()
                if self.try_merge(cluster, partner):
                    continue
            self.queue_next_pair(cluster)
        return self.outcome()

    def queue_next_pair(self, cluster: int) -> None:
        self.turns.cancel(cluster)
        partners = self.possible_partners(cluster)
        if len(partners) == 0:
            return
        distances = self.sums.to_medoids(self.clusters.medoids[cluster])
        for tried in _nearest_then_all(partners, distances):
            compact = tried[self.clusters.may_be_compact(cluster, tried)]
            if self.turns.queue_first(cluster, compact, distances[compact]):
                break

    def possible_partners(self, cluster: int) -> Indices:
        """The cheap tests come first, since this runs for every cluster against all the others."""
        clusters, medoids = self.clusters, self.clusters.medoids
        possible = clusters.alive.copy()
        if clusters.is_isolated[cluster]:
            possible &= ~clusters.is_isolated
        if possible.any():
            medoid = medoids[cluster]
            possible &= medoids > medoid if self.untouched[cluster] else medoids != medoid
            possible &= ~self.vetoes.involving(cluster)
        return possible.nonzero()[0]

    def try_merge(self, a: int, b: int) -> bool:
        clusters = self.clusters
        members = np.concatenate([clusters.members[a], clusters.members[b]])
        weight = clusters.weight[a] + clusters.weight[b]
        outward = inward = clusters.outward[members] + self.totals_across(a, b, inward=False)
        within = mean_within(outward, weight, clusters.weights[members])
        if not self.satisfaction.all_stay_satisfied(a, b, members, within):
            return False
        if not self.sums.symmetric:
            inward = clusters.inward[members] + self.totals_across(a, b, inward=True)
        union = clusters.around_best_medoid(members, weight, outward, inward)
        if not clusters.is_compact(a, b, union):
            return False

        clusters.merge(a, b, union)
        self.sums.replace_medoid(a, union.medoid)
        self.turns.note_birth(a)
        for cluster in self.vetoes.merge(a, b) | {a}:
            self.untouched[cluster] = False
            self.queue_next_pair(cluster)
        return True

    def totals_across(self, a: int, b: int, inward: bool) -> Floats:
        """For each member of the two clusters, the total distance to the other cluster."""
        first, second = self.clusters.members[a], self.clusters.members[b]
        return np.concatenate(
            [self.sums.totals(first, second, inward), self.sums.totals(second, first, inward)]
        )

    def outcome(self) -> Merged:
        """The clusters, numbered in the order of their medoids."""
        clusters, points = self.clusters, self.satisfaction.unsatisfied_points()
        medoids = np.sort(clusters.medoids[clusters.alive])
        labels = np.searchsorted(medoids, clusters.medoids[clusters.labels])
        loss = float(clusters.inward[medoids].sum())
        return Merged(medoids, labels, loss, np.unique(labels[points]))
