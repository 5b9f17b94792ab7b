"""The silhouette test of a union, from bounds where they decide it."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from cymedoids._core.sfc.cluster_sums import ClusterDistances, ClusterSums
from cymedoids._sfc.common import TIE, Floats, Indices, mean_within
from cymedoids._sfc.merge.clusters import Clusters
from cymedoids._sfc.merge.vetoes import Vetoes

SINGLE_ROWS = 6  # doubtful points that are tried alone before the rest are measured together


class Satisfaction:
    def __init__(
        self, sums: ClusterSums, clusters: Clusters, vetoes: Vetoes, outward: ClusterDistances
    ) -> None:
        self.sums, self.clusters, self.vetoes = sums, clusters, vetoes
        # Lower bounds of each point's mean distance to the nearest foreign cluster, its neighbour,
        # and to any further one. Merges keep them valid.
        self.nearest, self.second = outward.nearest.copy(), outward.second.copy()
        self.neighbour = outward.neighbour.copy()

    def all_stay_satisfied(self, a: int, b: int, union: Indices, within: Floats) -> bool:
        """Whether no member's silhouette would be negative. One whose would casts its vetoes."""

        def doubtful(points: Indices, within: Floats) -> tuple[Indices, Floats]:
            """Those that the bounds do not clear, the most doubtful first."""
            neighbour = self.clusters.home[self.neighbour[points]]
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
        labels = self.clusters.labels
        found = self.sums.cluster_distances(points, np.arange(len(labels)), labels)
        self.nearest[points], self.second[points] = found.nearest, found.second
        self.neighbour[points] = found.neighbour

    def accepts(self, point: int, within: float, a: int, b: int) -> bool:
        """Whether the point is as near to the union as to any other cluster. If not, it vetoes."""
        clusters = self.clusters
        own = int(clusters.labels[point])
        totals = np.maximum(self.sums.by_cluster(point, clusters.labels, clusters.k), 0)
        means = np.where(clusters.alive, totals / clusters.weight, np.inf)
        means[own] = np.inf
        nearest = self.last_of_nearest(means)
        least, means[nearest] = means[nearest], np.inf
        second = self.last_of_nearest(means)
        self.nearest[point], self.second[point] = least, means[second]
        self.neighbour[point] = nearest
        if within <= (means[second] if nearest in (a, b) else least) * (1 + TIE):
            return True

        with_each = mean_within(
            totals[own] + totals, clusters.weight[own] + clusters.weight, clusters.weights[point]
        )
        refused = with_each > least * (1 + TIE)
        refused[nearest] = with_each[nearest] > means[second] * (1 + TIE)
        self.vetoes.add(own, refused, [nearest, second] if refused[nearest] else [nearest])
        return False

    def last_of_nearest(self, means: Floats) -> int:
        """Of equally near clusters, the one whose turns come last lets a veto stand longest."""
        nearest = (means == means.min()).nonzero()[0]
        return int(nearest[self.clusters.medoids[nearest].argmax()])

    def unsatisfied_points(self) -> Indices:
        """At least one point with a negative silhouette from each cluster that has any."""
        clusters, labels = self.clusters, self.clusters.labels
        within = mean_within(clusters.outward, clusters.weight[labels], clusters.weights)
        negative = (within > self.nearest * (1 + TIE)) & ~clusters.is_union[labels]
        suspects: Indices = negative.nonzero()[0]
        if clusters.n_merges == 0:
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
