"""Distances that the user has already computed: "precomputed" and "costs"."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cymedoids._core.runtime.call import Call
from cymedoids._core.source.handle import Distances
from cymedoids._metrics.base import Metric
from cymedoids._validation import check_numbers, check_shape, is_sparse


def _condensed_size(vector: NDArray[Any]) -> int:
    return (1 + math.isqrt(1 + 8 * len(vector))) // 2


def _read_matrix(argument: str, data: Any) -> NDArray[Any]:
    if is_sparse(data):
        raise TypeError(
            f"{argument} is a sparse matrix, whose absent entries would count as distances of "
            "zero. Pass a dense matrix with every distance, or the sparse features with a metric"
        )
    return check_numbers(argument, data)


class MatrixMetric(Metric):
    n_candidates = 0

    def read(self, data: Any, argument: str) -> NDArray[Any]:
        matrix = _read_matrix(argument, data)
        if self.name == "precomputed" and matrix.ndim == 1:
            n = self.n_candidates = _condensed_size(matrix)
            if n * (n - 1) // 2 != len(matrix):
                raise ValueError(
                    f"{argument} has shape {matrix.shape}, but a condensed matrix of n points "
                    "has n(n - 1)/2 values"
                )
            return matrix if matrix.dtype.kind == "f" else matrix.astype(np.float64)
        check_shape(argument, matrix.shape)
        if self.name == "precomputed" and matrix.shape[0] != matrix.shape[1]:
            raise ValueError(
                f"metric='precomputed' needs a square matrix, but {argument} has shape "
                f"{matrix.shape}; for points × candidate sites use metric='costs'"
            )
        self.n_candidates = matrix.shape[1]
        return matrix

    def distances(self, points: Any, candidates: Any | None, n_threads: int) -> Distances:
        if candidates is not None:
            raise ValueError(f"metric={self.name!r} already holds the distances, so Y must be None")
        if points.ndim == 1:
            return Distances.of_condensed(Call(n_threads), points, _condensed_size(points))
        return Distances.of_matrix(Call(n_threads), points, self.name == "precomputed")

    def take(self, rows: Any, indices: NDArray[np.intp]) -> NDArray[np.intp]:
        return indices.copy()

    def to_medoids(
        self, data: Any, medoid_rows: NDArray[np.intp], n_threads: int
    ) -> tuple[Distances, NDArray[np.intp]]:
        matrix = _read_matrix("new", data)
        check_shape("new", matrix.shape)
        if matrix.shape[1] not in (self.n_candidates, len(medoid_rows)):
            raise ValueError(
                f"new must hold each row's distances to all {self.n_candidates} candidates or to "
                f"the {len(medoid_rows)} medoids, but its shape is {matrix.shape}"
            )
        if matrix.shape[1] != self.n_candidates:
            medoid_rows = np.arange(len(medoid_rows), dtype=np.intp)
        return Distances.of_matrix(Call(n_threads), matrix, False), medoid_rows
