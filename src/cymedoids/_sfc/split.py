"""SFC's steps 1 to 4: cluster, then split the unsatisfied clusters.

A point's mean distance to a cluster is an average of its means to the cluster's parts. So a split
can only bring other points' nearest foreign cluster closer, and an unsatisfied cluster stays so
until it is split. The order of the splits therefore does not matter. We split whatever the figures
at hand already prove unsatisfied, and measure again only when nothing is left.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from cymedoids._core.sfc.cluster_sums import ClusterSums
from cymedoids._sfc.common import (
    TIE,
    BeginStage,
    Floats,
    Indices,
    Partition,
    group_positions,
    mean_within,
)

NEVER = -1
SAMPLE_STEP = 8  # a new cluster is first tested on one member in this many


def medoid_count(xi: float, size: int) -> int:
    """⌈ξ·size⌉ as a person computes it: 0.07 × 100 is 7."""
    return max(1, math.ceil(xi * size * (1 - TIE)))


def smallest_totals(totals: Floats, count: int) -> Indices:
    """The DistSum start: positions by ascending total, the lower one first on a tie."""
    bar = np.partition(totals, count - 1)[count - 1]
    near = np.flatnonzero(totals <= bar + TIE * abs(bar))
    near = near[np.argsort(totals[near])]
    ordered, start = totals[near], 0
    while start < count:
        stop = int(ordered.searchsorted(ordered[start] + TIE * abs(ordered[start]), "right"))
        near[start:stop].sort()
        start = stop
    return near[:count]


@dataclass
class Splittable:
    label: int
    members: Indices
    measured: int = NEVER  # it has been measured against the clusters with lower labels than this


class Splitter:
    def __init__(self, sums: ClusterSums, xi: float, method: str, seed: int) -> None:
        self.sums, self.xi, self.method, self.seed = sums, xi, method, seed
        n = len(sums.weights)
        self.points = np.arange(n)
        # Every cluster that ever exists has its own label, in order of birth.
        self.labels = np.zeros(n, dtype=np.intp)
        self.medoids: list[int] = []
        self.totals, self.churn = np.zeros((2, n))  # for `alternate`, from a cluster to its parts
        self.n_iter = self.n_swaps = self.n_splits = 0
        # Bounds, from which an unsatisfied cluster can be proved so.
        self.least_own_total = np.zeros(n)
        self.most_foreign_mean = np.full(n, np.inf)

    def run(self, distsums: Floats | None, begin_stage: BeginStage) -> Partition:
        """`distsums` are the points' inward totals, which the alternating method starts from."""
        if distsums is not None:
            self.totals[:] = distsums
        begin_stage("cluster", lambda: 0)
        waiting = self.partition(self.points)
        begin_stage("split", lambda: self.n_splits)
        while waiting and len(self.medoids) > 1:
            # One point proves a cluster unsatisfied, and a sample often has one.
            unmeasured = [c.members[::SAMPLE_STEP] for c in waiting if c.measured == NEVER]
            self.tighten_bounds(unmeasured, self.points, with_own=True)
            proved, waiting = self.sort_out(waiting)
            if not proved:
                self.measure(waiting)
                proved, waiting = self.sort_out(waiting)
            if not proved:
                break
            while proved:
                more, rest = self.sort_out(self.split(proved.pop()))
                proved += more
                waiting += rest
        surviving, labels = np.unique(self.labels, return_inverse=True)
        return Partition(
            np.array(self.medoids)[surviving], labels, self.n_iter, self.n_swaps, self.n_splits
        )

    def sort_out(self, clusters: list[Splittable]) -> tuple[list[Splittable], list[Splittable]]:
        """The clusters that the bounds prove unsatisfied, and the others."""
        proved: list[Splittable] = []
        rest: list[Splittable] = []
        for cluster in clusters:
            weights = self.sums.weights[cluster.members]
            within = mean_within(self.least_own_total[cluster.members], weights.sum(), weights)
            negative = within > self.most_foreign_mean[cluster.members] * (1 + TIE)
            (proved if negative.any() else rest).append(cluster)
        return proved, rest

    def medoids_for(self, members: Indices) -> int:
        n_eligible = int(np.count_nonzero(self.sums.eligible[members]))
        return min(medoid_count(self.xi, len(members)), n_eligible)

    def partition(self, members: Indices) -> list[Splittable]:
        """Steps 1 and 2 among the members. Returns the parts that are large enough to split."""
        count = self.medoids_for(members)
        if self.method == "swap":
            medoids = np.zeros(count, dtype=np.intp)
            try:
                labels, n_iter, n_swaps = self.sums.swap(members, medoids, self.seed)
            except MemoryError as error:  # the core's advice names a method that SFC lacks
                raise MemoryError(
                    f"the swap search ran out of memory for {count:,} medoids among "
                    f"{len(members):,} rows; use the method 'alternate', or fewer rows"
                ) from error
        else:
            totals, churn = self.totals[members], self.churn[members]
            eligible = np.flatnonzero(self.sums.eligible[members])
            medoids = eligible[smallest_totals(totals[eligible], count)]
            labels, n_iter, n_swaps = self.sums.alternate(members, medoids, totals, churn)
            self.totals[members], self.churn[members] = totals, churn
        self.n_iter += n_iter
        self.n_swaps += n_swaps
        first = len(self.medoids)
        self.labels[members] = first + labels
        self.medoids += members[medoids].tolist()
        return [
            Splittable(first + part, members[positions])
            for part, positions in enumerate(group_positions(labels, count))
            if self.medoids_for(members[positions]) > 1
        ]

    def split(self, cluster: Splittable) -> list[Splittable]:
        """Partition a cluster, and measure its parts against each other."""
        parts = self.partition(cluster.members)
        self.n_splits += 1
        largest = next((p for p in parts if 2 * len(p.members) > len(cluster.members)), None)
        if largest is not None:
            # It keeps most of the members, so only those that left need to be looked at.
            left = cluster.members[self.labels[cluster.members] != largest.label]
            to_left = self.sums.cluster_distances(largest.members, left, self.labels)
            self.least_own_total[largest.members] *= 1 - TIE  # room for the subtraction's error
            self.least_own_total[largest.members] -= to_left.total
            self.lower_foreign_means(largest.members, to_left.nearest)
        self.tighten_bounds(
            [part.members for part in parts if part is not largest], cluster.members, with_own=True
        )
        return parts

    def measure(self, clusters: list[Splittable]) -> None:
        """Make the bounds exact, by looking at the clusters that are new since the last time."""
        by_age: dict[int, list[Indices]] = {}
        for cluster in clusters:
            by_age.setdefault(cluster.measured, []).append(cluster.members)
            cluster.measured = len(self.medoids)
        for measured, peers in by_age.items():
            self.tighten_bounds(peers, np.flatnonzero(self.labels >= measured), measured == NEVER)

    def tighten_bounds(self, groups: list[Indices], others: Indices, with_own: bool) -> None:
        if not groups:
            return
        points = np.sort(np.concatenate(groups))
        found = self.sums.cluster_distances(points, others, self.labels)
        self.lower_foreign_means(points, found.nearest)
        if with_own:
            self.least_own_total[points] = found.own

    def lower_foreign_means(self, points: Indices, means: Floats) -> None:
        self.most_foreign_mean[points] = np.minimum(self.most_foreign_mean[points], means)
