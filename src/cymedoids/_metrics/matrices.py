"""Distances that the user has already computed: "precomputed" and "costs"."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cymedoids._core.runtime.call import Call
from cymedoids._core.source.forbidden import admitting_infinity
from cymedoids._core.source.handle import Distances
from cymedoids._core.source.sparse_costs import sparse_costs
from cymedoids._metrics.base import Metric
from cymedoids._metrics.frames import column_names, is_table
from cymedoids._metrics.sparse import read_sparse
from cymedoids._validation import check_numbers, check_shape, is_narrow, is_sparse

LARGEST_COST = 1e280  # the core takes anything higher for infinity


def _condensed_size(vector: NDArray[Any]) -> int:
    return (1 + math.isqrt(1 + 8 * len(vector))) // 2


def _read_sparse_costs(argument: str, data: Any) -> Any:
    rows = read_sparse(data, argument, "costs")
    if not (rows.data >= 0).all():
        entry = (rows.data >= 0).argmin()
        row, cost = rows.indptr.searchsorted(entry, "right") - 1, rows.data[entry]
        raise ValueError(
            f"the distance at [{row}, {rows.indices[entry]}] is {cost:g}: distances cannot be "
            + ("negative" if cost < 0 else "NaN")
        )
    return rows


def _costs_of(matrix: Any, n_threads: int) -> Distances:
    if not is_sparse(matrix):
        return Distances.of_matrix(Call(n_threads), matrix, False)
    highest = matrix.data.max(initial=0, where=matrix.data < np.float64(LARGEST_COST))
    return sparse_costs(matrix, matrix.tocsc(), highest)


def _read_matrix(argument: str, data: Any, metric: str) -> Any:
    if is_sparse(data) and metric == "costs":
        return _read_sparse_costs(argument, data)
    if is_sparse(data):
        raise TypeError(
            f"{argument} is a sparse matrix, whose absent entries would count as distances of "
            "zero. Pass a dense matrix with every distance, or the sparse features with a metric. "
            "Under metric='costs' they are forbidden pairs"
        )
    return check_numbers(argument, data)


def _with_columns_like_rows(data: Any) -> Any:
    """A pandas frame may list the same points in one order down and in another across."""
    if not hasattr(data, "loc") or data.ndim != 2 or data.index.equals(data.columns):
        return data
    is_reordered = data.columns.is_unique and set(data.index) == set(data.columns)
    return data.loc[:, data.index] if is_reordered and data.index.is_unique else data


class MatrixMetric(Metric):
    n_candidates = 0
    names: list[Any] | None = None  # of a table's columns, unless they only count

    def read(self, data: Any, argument: str) -> Any:
        if self.name == "precomputed":
            data = _with_columns_like_rows(data)
        if is_table(data) and (names := column_names(data)) != list(range(len(names))):
            self.names = names
        matrix = _read_matrix(argument, data, self.name)
        if self.name == "precomputed" and matrix.ndim == 1:
            n = self.n_candidates = _condensed_size(matrix)
            if n * (n - 1) // 2 != len(matrix):
                raise ValueError(
                    f"{argument} has shape {matrix.shape}, but a condensed matrix of n points "
                    "has n(n - 1)/2 values"
                )
            single = is_narrow(matrix.dtype) and matrix.dtype.kind != "i"
            return matrix.astype(np.float32 if single else np.float64, copy=False)
        check_shape(argument, matrix.shape)
        self.n_candidates = matrix.shape[1]
        return matrix

    def distances(self, points: Any, candidates: Any | None, n_threads: int) -> Distances:
        if candidates is not None:
            raise ValueError(f"metric={self.name!r} already holds the distances, so Y must be None")
        if points.ndim == 1:
            return Distances.of_condensed(Call(n_threads), points, _condensed_size(points))
        if self.name == "costs":
            return _costs_of(points, n_threads)
        return Distances.of_matrix(Call(n_threads), points, True)

    def take(self, rows: Any, indices: NDArray[np.intp]) -> NDArray[np.intp]:
        return indices.copy()

    def to_medoids(
        self, data: Any, medoid_rows: NDArray[np.intp], n_threads: int
    ) -> tuple[Distances, NDArray[np.intp]]:
        matrix = _read_matrix("new", data, self.name)
        check_shape("new", matrix.shape)
        distances = admitting_infinity(Call(n_threads), _costs_of(matrix, n_threads))
        if (columns := self._find_by_name(data, medoid_rows)) is not None:
            return distances, columns
        if matrix.shape[1] not in (self.n_candidates, len(medoid_rows)):
            raise ValueError(
                f"new must hold each row's distances to all {self.n_candidates} candidates or to "
                f"the {len(medoid_rows)} medoids, but its shape is {matrix.shape}"
            )
        if matrix.shape[1] != self.n_candidates:
            medoid_rows = np.arange(len(medoid_rows), dtype=np.intp)
        return distances, medoid_rows

    def _find_by_name(self, data: Any, medoids: NDArray[np.intp]) -> NDArray[np.intp] | None:
        """The medoids' columns, if the table names each of them once."""
        if self.names is None or not is_table(data):
            return None
        names = column_names(data)
        position = {name: column for column, name in enumerate(names)}
        columns = [position.get(self.names[medoid]) for medoid in medoids]
        return None if None in columns or len(position) < len(names) else np.array(columns, np.intp)
