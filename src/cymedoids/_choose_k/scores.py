"""The mean silhouette or medoid silhouette of clusterings, with small clusters as outliers."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cymedoids._core.assignment import nearest_medoids
from cymedoids._core.runtime.call import Call
from cymedoids._core.scores import mean_silhouettes, write_medoid_silhouettes
from cymedoids._core.source.handle import Distances
from cymedoids._core.source.matrix import stored_if_expensive
from cymedoids._core.source.subsets import subset_of
from cymedoids._result import Clustering
from cymedoids._sampling import Sample

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

MOST_LABELS_HELD = 4_000_000  # by the clusterings that wait to share a pass


class Partition(NamedTuple):
    """What a score needs of a clustering."""

    medoids: Indices
    loss: float
    labels: Indices  # of the rows that are scored
    sizes: Floats  # the clusters' weights among all the rows
    whole: Clustering | None  # if every row was assigned


@dataclass
class Scorer:
    """An outlier scores 0, and the other rows as if there were none."""

    distances: Distances
    criterion: str
    sample: Sample | None  # if the silhouette is that of some of the rows
    min_size: Callable[[int], float]  # of a cluster, by k
    least_width: float
    call: Call

    @property
    def weights(self) -> Floats | None:
        """Those of the rows that are scored."""
        return self.distances.weights if self.sample is None else self.sample.weights

    def assign(self, medoids: Indices) -> tuple[Indices, Floats]:
        """The labels of the rows that are scored, and their distances to their medoids."""
        among = self.distances
        if self.sample is not None:
            among, medoids = subset_of(among, self.sample.rows, medoids), np.arange(len(medoids))
        labels, costs = np.empty(among.n_points, np.intp), np.empty(among.n_points)
        nearest_medoids(self.call, among, medoids, labels, costs)
        return labels, costs

    def partition(self, result: Clustering) -> Partition:
        labels = result.labels if self.sample is None else result.labels[self.sample.rows]
        sizes = np.bincount(result.labels, self.distances.weights, len(result.medoids))
        return Partition(result.medoids, result.loss, labels, sizes.astype(np.float64), result)

    def scored(self, results: Iterable[Partition]) -> Iterator[tuple[Partition, float]]:
        """Each result with its score, which is NaN unless two of its clusters are large."""
        if self.criterion == "medoid_silhouette":
            yield from ((result, self._medoid_silhouette(result)) for result in results)
        else:
            for batch in _batches(results):
                yield from zip(batch, self._silhouettes(batch), strict=True)

    @cached_property
    def _among_scored(self) -> Distances:
        if self.sample is None:
            return self.distances
        rows, weights = self.sample
        among = stored_if_expensive(self.call, subset_of(self.distances, rows))
        return among if weights is None else among.weighted(weights)

    def is_large(self, result: Partition) -> NDArray[np.bool_]:
        return result.sizes >= self.min_size(len(result.medoids)) * (1 - 1e-12)  # sums round

    def _medoid_silhouette(self, result: Partition) -> float:
        is_large = self.is_large(result) & (result.sizes > 0)
        if np.count_nonzero(is_large) < 2:
            return math.nan
        values, medoids = np.empty(self.distances.n_points), result.medoids[is_large]
        write_medoid_silhouettes(self.call, self.distances, medoids, self.least_width, values)
        if not is_large.all():
            values[~is_large[result.labels]] = 0
        return float(np.average(values, weights=self.distances.weights))

    def _silhouettes(self, batch: list[Partition]) -> list[float]:
        is_large = np.zeros((len(batch), max(len(each.medoids) for each in batch)), np.uint8)
        for marks, result in zip(is_large, batch, strict=True):
            marks[: len(result.medoids)] = self.is_large(result)
        labels = np.array([result.labels for result in batch])
        means = mean_silhouettes(self.call, self._among_scored, labels, is_large, self.least_width)
        return list(means.tolist())


def _batches(results: Iterable[Partition]) -> Iterator[list[Partition]]:
    batch: list[Partition] = []
    n_held = 0
    for result in results:
        batch.append(result)
        n_held += len((result.whole or result).labels)
        if n_held >= MOST_LABELS_HELD:
            yield batch
            batch, n_held = [], 0
    if batch:
        yield batch
