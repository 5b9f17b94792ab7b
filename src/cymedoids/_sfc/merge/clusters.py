"""The clusters while they merge, and how compact their unions are."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cymedoids._core.sfc.cluster_sums import ClusterDistances, ClusterSums
from cymedoids._sfc.common import TIE, Floats, Indices, Partition, group_positions, mean_within

MOST_DELTA = 1e18  # infinity times a singleton's spread of zero would be NaN


class Union(NamedTuple):
    members: Indices
    outward: Floats  # each member's total distance to the members
    inward: Floats  # and from them
    medoid: int
    spread: float


class Clusters:
    """A union takes the place of its first part in all the arrays by cluster."""

    def __init__(
        self,
        sums: ClusterSums,
        partition: Partition,
        outward: ClusterDistances,
        inward: ClusterDistances,
        delta: float,
    ) -> None:
        self.delta = min(delta, MOST_DELTA)
        self.k, self.n_merges = len(partition.medoids), 0
        weights = sums.weights
        self.lightest = min(weights.min(), 1)

        # By point.
        self.weights, self.eligible, self.labels = weights, sums.eligible, partition.labels.copy()
        self.outward, self.inward = outward.own.copy(), inward.own.copy()

        # By cluster.
        self.medoids, self.members = partition.medoids.copy(), group_positions(self.labels, self.k)
        self.alive, self.is_union = np.ones(self.k, np.bool_), np.zeros(self.k, np.bool_)
        self.home = np.arange(self.k)  # where each of the first clusters is now
        self.weight = np.asarray(np.bincount(self.labels, weights), dtype=np.float64)
        self.spread = self.weight * mean_within(  # N × AvgD
            self.inward[self.medoids], self.weight, weights[self.medoids]
        )
        # The least that any member costs as the medoid of its own cluster, and of a foreign point.
        self.least_cost, self.least_gap = np.full((2, self.k), np.inf)
        np.minimum.at(self.least_cost, self.labels, self.inward)
        np.minimum.at(self.least_gap, self.labels, inward.nearest)
        # Two clusters without any spread cannot make a compact union across a gap.
        self.is_isolated: NDArray[np.bool_] = (self.spread == 0) & (self.least_gap > 0)

    def may_be_compact(self, cluster: int, partners: Indices) -> NDArray[np.bool_]:
        """False where a lower bound of AvgDout exceeds δ × AvgDin, as for groups far apart."""
        weight = self.weight[cluster] + self.weight[partners]
        least_cost = np.minimum(
            self.least_cost[cluster] + self.weight[partners] * self.least_gap[cluster],
            self.least_cost[partners] + self.weight[cluster] * self.least_gap[partners],
        )
        spread = self.spread[cluster] + self.spread[partners]
        slack = 1 + 4 * TIE  # wider than that of `is_compact`, so that rounding refuses no pair
        allowed = self.delta * slack * spread * (1 - self.lightest / weight)
        compact: NDArray[np.bool_] = least_cost <= allowed
        return compact

    def around_best_medoid(
        self, members: Indices, weight: float, outward: Floats, inward: Floats
    ) -> Union:
        costs = np.where(self.eligible[members], inward, np.inf)
        cost = costs.min()
        medoid = int(members[costs <= cost + TIE * abs(cost)].min())
        spread = weight * float(mean_within(cost, weight, self.weights[medoid]))
        return Union(members, outward, inward, medoid, spread)

    def is_compact(self, a: int, b: int, union: Union) -> bool:
        """Whether AvgDout ≤ δ × AvgDin."""
        return bool(union.spread <= self.delta * (self.spread[a] + self.spread[b]) * (1 + TIE))

    def merge(self, kept: int, gone: int, union: Union) -> None:
        members = union.members
        self.outward[members], self.inward[members] = union.outward, union.inward
        self.labels[members] = kept
        self.members[kept], self.medoids[kept] = np.sort(members), union.medoid
        self.weight[kept] += self.weight[gone]
        self.spread[kept], self.least_cost[kept] = union.spread, union.inward.min()
        self.least_gap[kept] = min(self.least_gap[kept], self.least_gap[gone])
        self.home[self.home == gone] = kept
        self.alive[gone], self.is_union[kept], self.is_isolated[kept] = False, True, False
        self.n_merges += 1
