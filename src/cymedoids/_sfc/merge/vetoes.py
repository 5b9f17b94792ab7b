"""Pairs of clusters that are known to fail the silhouette test.

A point that would get a negative silhouette in one union *vetoes* every partner of its cluster that
would do the same. A veto lapses when the foreign cluster that the point prefers is merged itself.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray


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
