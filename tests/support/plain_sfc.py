"""SFC and the pattern distance in plain NumPy, recomputing everything at every step."""

import itertools
import math

import numpy as np
import pytest


def pattern_distances(first, second, w):
    low, high = first.low[:, None], first.high[:, None]
    overlap = np.minimum(high, second.high) - np.maximum(low, second.low)
    shared = np.maximum(overlap, 0) / np.minimum(high - low, second.high - second.low)
    either = (~np.isnan(low) | ~np.isnan(second.low)).sum(axis=2)
    appearance = 1 - np.nansum(shared, axis=2) / either
    support = first.support[:, None]
    by_support = np.abs(support - second.support) / np.maximum(support, second.support)
    return w * by_support + (1 - w) * appearance


class PlainSFC:
    """`clusters` maps each medoid to its members."""

    def __init__(self, distances, xi, delta, weights=None, eligible=None):
        self.eligible = np.ones(len(distances), bool) if eligible is None else eligible
        self.distances, self.xi, self.delta = distances, xi, delta
        self.weights = np.ones(len(distances)) if weights is None else weights
        self.clusters = self.partition(np.arange(len(distances)))
        self.n_rounds = self.n_merges = 0
        while self.split():
            self.n_rounds += 1
        self.merge()

    def totals(self, members):
        totals = self.weights[members] @ self.distances[np.ix_(members, members)]
        return np.where(self.eligible[members], totals, np.inf)

    def best(self, members):
        totals = self.totals(members)
        return members[(totals <= totals.min() * (1 + 1e-12)).argmax()]

    def fellows(self, points, members):
        """The weight of a point's cluster without the point, or without one copy of it."""
        return self.weights[members].sum() - np.minimum(self.weights[points], 1)

    def count(self, members):
        return min(max(1, math.ceil(self.xi * len(members) - 1e-9)), self.eligible[members].sum())

    def partition(self, members):
        totals = self.totals(members)
        for total in np.sort(totals):
            if (totals == total).any():
                totals[(totals > total) & (totals <= total * (1 + 1e-12))] = total
        medoids = members[np.argsort(totals, kind="stable")[: self.count(members)]]
        while True:
            nearest = medoids[self.distances[np.ix_(members, medoids)].argmin(axis=1)]
            nearest[np.searchsorted(members, medoids)] = medoids
            clusters = {medoid: members[nearest == medoid] for medoid in medoids}
            updated = []
            for medoid, cluster in clusters.items():
                totals = self.totals(cluster)
                better = totals.min() < totals[cluster == medoid][0] * (1 - 1e-12)
                updated.append(self.best(cluster) if better else medoid)
            if updated == list(medoids):
                return clusters
            medoids = np.array(updated)

    def is_unsatisfied(self, members, others):
        if len(members) == 1 or not others:
            return False
        rows = self.distances[members]
        own = rows[:, members] @ self.weights[members] / self.fellows(members, members)
        means = [
            rows[:, other] @ self.weights[other] / self.weights[other].sum() for other in others
        ]
        return (own > np.min(means, axis=0) * (1 + 1e-9)).any()

    def others(self, *medoids):
        return [members for medoid, members in self.clusters.items() if medoid not in medoids]

    def unsatisfied(self):
        return [m for m, c in self.clusters.items() if self.is_unsatisfied(c, self.others(m))]

    def split(self):
        splitting = [m for m in self.unsatisfied() if self.count(self.clusters[m]) > 1]
        for medoid in splitting:
            self.clusters.update(self.partition(self.clusters.pop(medoid)))
        return bool(splitting)

    def cost(self, medoid, members):
        return self.weights[members] @ self.distances[members, medoid]

    def spread(self, medoid, members):
        """The size times the mean distance from the other members to the medoid."""
        size = self.weights[members].sum()
        return size * self.cost(medoid, members) / (self.fellows(medoid, members) or 1)

    def merge(self):
        between = np.minimum(self.distances, self.distances.T)
        refused = set()
        while len(self.clusters) > 2:
            pairs = itertools.combinations(sorted(self.clusters), 2)
            for a, b in sorted(set(pairs) - refused, key=lambda pair: (between[pair], pair)):
                union = np.union1d(self.clusters[a], self.clusters[b])
                medoid = self.best(union)
                inside = self.spread(a, self.clusters[a]) + self.spread(b, self.clusters[b])
                close = self.spread(medoid, union) <= self.delta * inside * (1 + 1e-9)
                if close and not self.is_unsatisfied(union, self.others(a, b)):
                    del self.clusters[a], self.clusters[b]
                    self.clusters[medoid] = union
                    refused = {pair for pair in refused if a not in pair and b not in pair}
                    self.n_merges += 1
                    break
                refused.add((a, b))
            else:
                return

    @property
    def loss(self):
        return sum(self.cost(medoid, members) for medoid, members in self.clusters.items())


def assert_agrees(result, plain):
    medoids = sorted(plain.clusters)
    assert result.medoids.tolist() == medoids
    for cluster, medoid in enumerate(medoids):
        np.testing.assert_array_equal(
            np.flatnonzero(result.labels == cluster), plain.clusters[medoid]
        )
    assert result.medoids[result.unsatisfied].tolist() == sorted(plain.unsatisfied())
    assert result.n_merges == plain.n_merges
    assert result.loss == pytest.approx(plain.loss)
    assert result.quality_index == pytest.approx(plain.loss * len(medoids))
