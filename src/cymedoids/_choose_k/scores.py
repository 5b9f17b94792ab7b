"""The mean silhouette or medoid silhouette of clusterings, with small clusters as outliers."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cymedoids._core.joint_silhouettes import write_joint_silhouettes
from cymedoids._core.medoid_silhouette import write_medoid_silhouettes
from cymedoids._core.runtime.call import Call
from cymedoids._core.source.handle import Distances
from cymedoids._result import Clustering

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

# Clusterings share a pass while adding up their cells costs much less than the pass.
FEWEST_ROWS_PER_CELL = 16
MOST_CELLS = 1024
MOST_IN_A_PASS = 32


@dataclass
class Scorer:
    """An outlier scores 0, and the other rows as if there were none."""

    distances: Distances
    weights: Floats | None
    criterion: str
    min_cluster_size: float
    call: Call

    def scored(self, results: Iterable[Clustering]) -> Iterator[tuple[Clustering, float]]:
        """Each result with its score, which is NaN unless two of its clusters are large."""
        if self.criterion == "medoid_silhouette":
            yield from ((result, self._medoid_silhouette(result)) for result in results)
        else:
            for batch, cells in _batches(results, self.distances.n_points):
                yield from zip(batch, self._silhouettes(batch, cells), strict=True)

    def _large_sizes(self, result: Clustering, n_clusters: int) -> Floats:
        """Each cluster's weight, or 0 if it is too small."""
        sizes = np.bincount(result.labels, self.weights, n_clusters)
        return np.where(sizes >= self.min_cluster_size * (1 - 1e-12), sizes, 0.0)  # sums round

    def _mean(self, values: Floats, sizes: Floats) -> float:
        return float(np.average(values, weights=self.weights)) if _has_two(sizes) else math.nan

    def _medoid_silhouette(self, result: Clustering) -> float:
        sizes = self._large_sizes(result, len(result.medoids))
        values = np.empty(self.distances.n_points)
        if _has_two(sizes):
            write_medoid_silhouettes(self.call, self.distances, result.medoids[sizes > 0], values)
            if not sizes.all():
                values[(sizes == 0)[result.labels]] = 0
        return self._mean(values, sizes)

    def _silhouettes(self, batch: list[Clustering], cells: Indices) -> list[float]:
        n_clusters = max(len(result.medoids) for result in batch)
        sizes = np.array([self._large_sizes(result, n_clusters) for result in batch])
        members = np.empty(cells.max() + 1, np.intp)  # one of each cell
        members[cells] = np.arange(len(cells))
        cell_labels = np.array([result.labels[members] for result in batch])
        values = np.empty((len(batch), len(cells)))
        write_joint_silhouettes(self.call, self.distances, cells, cell_labels, sizes, values)
        return list(map(self._mean, values, sizes))


def _has_two(sizes: Floats) -> bool:
    return bool(np.count_nonzero(sizes) >= 2)


def _batches(
    results: Iterable[Clustering], n_points: int
) -> Iterator[tuple[list[Clustering], Indices]]:
    """Runs of results, and each point's cell: those that all of the run put together share one."""
    most_cells = min(n_points // FEWEST_ROWS_PER_CELL, MOST_CELLS)
    batch: list[Clustering] = []
    cells = np.zeros(n_points, np.intp)
    for result in results:
        finer = _numbered(cells * len(result.medoids) + result.labels)
        if batch and (finer.max() >= most_cells or len(batch) == MOST_IN_A_PASS):
            yield batch, cells
            batch, finer = [], result.labels
        batch.append(result)
        cells = finer
    yield batch, cells


def _numbered(codes: Indices) -> Indices:
    return np.unique(codes, return_inverse=True)[1].astype(np.intp, copy=False)
