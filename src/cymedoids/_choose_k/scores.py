"""The mean silhouette or medoid silhouette of clusterings, with small clusters as outliers."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from cymedoids._core.runtime.call import Call
from cymedoids._core.scores import write_joint_silhouettes, write_medoid_silhouettes
from cymedoids._core.source.handle import Distances
from cymedoids._core.source.matrix import stored_if_expensive
from cymedoids._core.source.subsets import subset_of
from cymedoids._result import Clustering
from cymedoids._sampling import Sample

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

# Clusterings share a pass while adding up their cells costs much less than the pass.
FEWEST_ROWS_PER_CELL = 16
MOST_CELLS = 1024
MOST_IN_A_PASS = 32
MOST_LABELS_HELD = 4_000_000  # by the clusterings that wait for a pass


@dataclass
class Scorer:
    """An outlier scores 0, and the other rows as if there were none."""

    distances: Distances
    criterion: str
    sample: Sample | None  # if the silhouette is that of some of the rows
    min_size: Callable[[int], float]  # of a cluster, by k
    least_width: float
    call: Call

    def scored(self, results: Iterable[Clustering]) -> Iterator[tuple[Clustering, float]]:
        """Each result with its score, which is NaN unless two of its clusters are large."""
        if self.criterion == "medoid_silhouette":
            yield from ((result, self._medoid_silhouette(result)) for result in results)
        else:
            for batch, cells in self._batches(results):
                yield from zip(batch, self._silhouettes(batch, cells), strict=True)

    @cached_property
    def _among_scored(self) -> Distances:
        if self.sample is None:
            return self.distances
        rows, weights = self.sample
        among = stored_if_expensive(self.call, subset_of(self.distances, rows))
        return among if weights is None else among.weighted(weights)

    def _scored_labels(self, result: Clustering) -> Indices:
        return result.labels if self.sample is None else result.labels[self.sample.rows]

    def is_large(self, result: Clustering) -> NDArray[np.bool_]:
        k = len(result.medoids)
        sizes = np.bincount(result.labels, self.distances.weights, k)
        return sizes >= self.min_size(k) * (1 - 1e-12)  # sums round

    def _large_sizes(self, result: Clustering, n_clusters: int) -> Floats:
        """Each cluster's weight among the scored rows, or 0 if the whole cluster is too small."""
        sizes = np.bincount(self._scored_labels(result), self._scored_weights, n_clusters)
        sizes[np.flatnonzero(~self.is_large(result))] = 0
        return sizes.astype(np.float64)

    @property
    def _scored_weights(self) -> Floats | None:
        return self.distances.weights if self.sample is None else self.sample.weights

    def _mean(self, values: Floats, sizes: Floats) -> float:
        return (
            float(np.average(values, weights=self._scored_weights)) if _has_two(sizes) else math.nan
        )

    def _medoid_silhouette(self, result: Clustering) -> float:
        sizes = self._large_sizes(result, len(result.medoids))
        values = np.empty(self.distances.n_points)
        if _has_two(sizes):
            medoids = result.medoids[sizes > 0]
            write_medoid_silhouettes(self.call, self.distances, medoids, self.least_width, values)
            if not sizes.all():
                values[(sizes == 0)[result.labels]] = 0
        return self._mean(values, sizes)

    def _silhouettes(self, batch: list[Clustering], cells: Indices) -> list[float]:
        n_clusters = max(len(result.medoids) for result in batch)
        sizes = np.array([self._large_sizes(result, n_clusters) for result in batch])
        members = np.empty(cells.max() + 1, np.intp)  # one of each cell
        members[cells] = np.arange(len(cells))
        cell_labels = np.array([self._scored_labels(result)[members] for result in batch])
        values = np.empty((len(batch), len(cells)))
        write_joint_silhouettes(
            self.call, self._among_scored, cells, cell_labels, sizes, self.least_width, values
        )
        return list(map(self._mean, values, sizes))

    def _batches(self, results: Iterable[Clustering]) -> Iterator[tuple[list[Clustering], Indices]]:
        """Runs of results, and each row's cell: those that the run keeps together share one."""
        n_scored = self._among_scored.n_points
        most_cells = min(n_scored // FEWEST_ROWS_PER_CELL, MOST_CELLS)
        longest = min(MOST_IN_A_PASS, MOST_LABELS_HELD // self.distances.n_points)
        batch: list[Clustering] = []
        cells = np.zeros(n_scored, np.intp)
        for result in results:
            labels = self._scored_labels(result)
            finer = _numbered(cells * len(result.medoids) + labels)
            if batch and (finer.max() >= most_cells or len(batch) >= longest):
                yield batch, cells
                batch, finer = [], labels
            batch.append(result)
            cells = finer
        yield batch, cells


def _has_two(sizes: Floats) -> bool:
    return bool(np.count_nonzero(sizes) >= 2)


def _numbered(codes: Indices) -> Indices:
    return np.unique(codes, return_inverse=True)[1].astype(np.intp, copy=False)
