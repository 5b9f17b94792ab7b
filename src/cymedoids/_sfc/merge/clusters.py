"""The clusters while they merge, and how compact their unions are."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cymedoids._core.sfc.cluster_sums import Surveyed
from cymedoids._sfc.common import TIE, Floats, Indices, Partition, group_positions, mean_within


class Standings(NamedTuple):
    """Every point against every cluster. For a medoid it is the inward direction that counts."""

    outward: Surveyed
    inward: Surveyed


class Union(NamedTuple):
    members: Indices
    outward: Floats  # each member's total distance to the members
    inward: Floats  # and from them
    medoid: int
    spread: float


class Clusters:
    """A union takes the place of its first part in all the arrays by cluster."""

    def __init__(
        self, partition: Partition, standings: Standings, weights: Floats, delta: float
    ) -> None:
        self.delta = min(delta, 1e18)  # infinity times a singleton's zero would be NaN
        self.k, self.n_merges = len(partition.medoids), 0
        self.lightest = min(weights.min(), 1)

        # By point.
        self.weights, self.labels = weights, partition.labels.copy()
        self.outward, self.inward = standings.outward.own.copy(), standings.inward.own.copy()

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
        np.minimum.at(self.least_gap, self.labels, standings.inward.nearest)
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
        allowed = self.delta * (1 + 4 * TIE) * spread * (1 - self.lightest / weight)
        compact: NDArray[np.bool_] = least_cost <= allowed
        return compact

    def around_best_medoid(
        self,
        members: Indices,
        eligible: NDArray[np.bool_],
        weight: float,
        outward: Floats,
        inward: Floats,
    ) -> Union:
        costs = np.where(eligible, inward, np.inf)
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
