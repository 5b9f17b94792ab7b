"""The order in which pairs of clusters are tried, without a list of all the pairs.

A pair's *turn* is the distance between its medoids and then their numbers, held as a complex number
because NumPy orders those by real and then by imaginary part. A pair has been refused if its turn
is at most the latest that came while both clusters existed.
"""

from __future__ import annotations

import heapq
import operator
from bisect import bisect_left
from collections.abc import Iterator

import numpy as np

from cymedoids._sfc.common import Floats, Indices
from cymedoids._sfc.merge.clusters import Clusters

NOBODY = -1


class Turns:
    """A queue with one entry for each cluster: the next of its pairs."""

    def __init__(self, clusters: Clusters) -> None:
        self.clusters, self.n_points = clusters, len(clusters.labels)
        self.born = np.zeros(clusters.k, dtype=np.intp)  # after this many merges
        self.latest_since = np.full(clusters.k, -1, dtype=np.complex128)  # by time of birth
        self.turn = np.complex128(-1)  # the present one
        self.tickets = [0] * clusters.k  # an entry with an older one has been replaced
        # (The turn's two parts, cluster, ticket, partner, the partner's birth). A cluster looks for
        # its first pair no earlier than that pair could have its turn.
        self.queue: list[tuple[float, float, int, int, int, int]] = [
            (0, medoid * self.n_points, cluster, 0, NOBODY, 0)
            for cluster, medoid in enumerate(clusters.medoids.tolist())
        ]
        heapq.heapify(self.queue)

    def __iter__(self) -> Iterator[tuple[int, int]]:
        """Each cluster whose entry is up, with its partner, or NOBODY if that pair has lapsed."""
        alive = self.clusters.alive
        while self.queue:
            distance, order, cluster, ticket, partner, born = heapq.heappop(self.queue)
            if ticket != self.tickets[cluster] or not alive[cluster]:
                continue
            self.turn = np.complex128(complex(distance, order))
            is_open = (
                partner != NOBODY
                and alive[partner]
                and self.born[partner] == born
                and self.turn > self.latest_since[max(born, self.born[cluster])]
            )
            yield cluster, partner if is_open else NOBODY

    def note_tried(self) -> None:
        """The present turn has come, so all before it have been refused."""
        passed = self.latest_since[: self.clusters.n_merges + 1]
        # It descends, so the entries to raise are the last ones.
        passed[bisect_left(passed, -self.turn, key=operator.neg) :] = self.turn

    def note_birth(self, union: int) -> None:
        self.born[union] = self.clusters.n_merges

    def cancel(self, cluster: int) -> None:
        self.tickets[cluster] += 1

    def queue_first(self, cluster: int, partners: Indices, distances: Floats) -> bool:
        """Enter the earliest of these pairs that has not been refused, if there is one."""
        ours, theirs = self.clusters.medoids[cluster], self.clusters.medoids[partners]
        turns = np.empty(len(partners), dtype=np.complex128)
        turns.real = distances
        turns.imag = np.minimum(theirs, ours) * self.n_points + np.maximum(theirs, ours)
        ahead = turns > self.latest_since[np.maximum(self.born[partners], self.born[cluster])]
        if not ahead.any():
            return False
        first = np.where(ahead, turns, np.inf).argmin()
        turn, partner = complex(turns[first]), int(partners[first])
        entry = (cluster, self.tickets[cluster], partner, int(self.born[partner]))
        heapq.heappush(self.queue, (turn.real, turn.imag, *entry))
        return True
