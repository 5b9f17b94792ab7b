"""The rows that are worth trying as medoids: those nearest to the clusters' centres."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cymedoids._choose_k.centres import FindCentre
from cymedoids._choose_k.scores import Floats, Indices
from cymedoids._core.runtime.call import Call
from cymedoids._core.source.subsets import subset_of
from cymedoids._core.surveys import nearest_in_strips
from cymedoids._metrics import Dataset
from cymedoids._result import Clustering

NOMINEES = 6  # of a cluster
SIZE_STEP = 1.1  # a cluster that keeps its medoid and about its size keeps its nominees


class Nominator:
    def __init__(self, dataset: Dataset, find_centre: FindCentre, call: Call, threads: int) -> None:
        self.dataset, self.find_centre, self.call, self.threads = (
            dataset,
            find_centre,
            call,
            threads,
        )
        mask = dataset.distances.eligible
        self.eligible = None if mask is None else np.flatnonzero(mask)
        self.known: dict[tuple[int, int], Indices] = {}

    def nominate(self, rows: Indices, weights: Floats, found: Iterable[Clustering]) -> Indices:
        """For every cluster of the clusterings, whose labels and distances are those of `rows`."""
        values, keys, centres = self._values(rows), set(), {}
        for each in found:
            assert each.distances is not None
            sizes = np.bincount(each.labels, weights)
            for cluster in np.flatnonzero(sizes).tolist():
                key = int(each.medoids[cluster]), round(math.log(sizes[cluster], SIZE_STEP))
                keys.add(key)
                if key not in self.known and key not in centres:
                    members = np.flatnonzero(each.labels == cluster)
                    centres[key] = self.find_centre(
                        values[members], weights[members], each.distances[members]
                    )
        if centres:
            nearest = self._nearest_rows(np.array(list(centres.values())), NOMINEES)
            self.known.update(zip(centres, nearest, strict=True))
        return np.unique([self.known[key] for key in keys])

    def stand_ins(self, rows: Indices) -> Indices:
        """The rows themselves or, if not all may be medoids, the nearest that may."""
        return rows if self.eligible is None else self._nearest_rows(self._values(rows), 1)[:, 0]

    def _values(self, rows: Indices) -> NDArray[Any]:
        dtype = np.float32 if self.dataset.distances.single else np.float64
        return np.asarray(self.dataset.rows[rows], dtype)

    def _nearest_rows(self, centres: NDArray[Any], count: int) -> Indices:
        """For each centre the nearest eligible row, and then others that are near."""
        distances = self.dataset.metric.distances(centres, self.dataset.rows, self.threads)
        if self.eligible is not None:
            distances = subset_of(distances, np.arange(len(centres)), self.eligible)
        columns, gaps = nearest_in_strips(self.call, distances)
        best = np.argsort(gaps.T, axis=1, kind="stable")[:, :count]
        nearest = np.take_along_axis(columns.T, best, axis=1)
        return nearest if self.eligible is None else self.eligible[nearest]
