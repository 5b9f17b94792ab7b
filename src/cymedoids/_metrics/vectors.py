"""Metrics on rows of numbers. `_core/source/declarations.pyx` says what each name computes."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cymedoids._core.runtime.call import Call
from cymedoids._core.source.declarations import DECLARATIONS
from cymedoids._core.source.handle import Distances
from cymedoids._core.source.lookalikes import check_no_lookalikes
from cymedoids._metrics import integers
from cymedoids._metrics.base import Metric, declared_numbers
from cymedoids._metrics.frames import (
    is_column_of_rows,
    is_table,
    read_numbers,
    records_as_table,
    select_columns,
)
from cymedoids._metrics.scaling import Scaling
from cymedoids._metrics.sparse import read_sparse, sparse_rows_distances
from cymedoids._validation import check_numbers, check_shape, is_sparse


class VectorMetric(Metric):
    n_features: int | None = None
    names: list[Hashable] | None = None  # of a table's columns
    parameters: NDArray[np.float64] | None = None  # for the kernel
    origins: Mapping[int, float] = {}  # from which the columns of wide integers are measured
    scaling: Scaling | None = None
    row_shape: tuple[int, ...] | None = None  # where a row is a series of [step, channel]
    allows_missing = False
    in_doubt = False  # a parameter was left out that the first rows may turn out to need

    def __init__(self, name: str, **parameters: Any) -> None:
        super().__init__(name)
        self.parameters = declared_numbers(name, parameters)

    def read(self, data: Any, argument: str) -> Any:
        rows = self.read_rows(data, argument)
        self._settle_doubt(rows, rows)
        return rows

    def read_pair(self, X: Any, Y: Any) -> tuple[Any, Any]:
        pair = self.read_rows(X, "X"), self.read_rows(Y, "Y")
        self._settle_doubt(*pair)
        return pair

    def _settle_doubt(self, rows: Any, others: Any) -> None:
        if self.in_doubt and not (is_sparse(rows) or is_sparse(others)):
            check_no_lookalikes(self.name, rows, others)
        self.in_doubt = False

    def read_rows(self, data: Any, argument: str) -> Any:
        roundings: dict[int, integers.Rounding] = {}
        if is_sparse(data):
            rows = read_sparse(data, argument, self.name)
        else:
            rows, roundings = self._read_dense(data, argument)
        if self.n_features is None:
            self.n_features = rows.shape[1]
            self.origins = {column: integers.origin_of(rows[:, column]) for column in roundings}
        elif rows.shape[1] != self.n_features:
            raise ValueError(
                f"{argument} has {rows.shape[1]} features, but {self.n_features} are expected"
            )
        if roundings or self.origins:
            rows = self._keep_differences(rows, roundings, argument)
        return rows if self.scaling is None else self.scaling.apply(rows)

    @property
    def scalable(self) -> bool:
        return self.name in DECLARATIONS and DECLARATIONS[self.name].scalable

    @property
    def takes_series(self) -> bool:
        return self.name in DECLARATIONS and DECLARATIONS[self.name].differences

    def standardize(self, rows: Any, weights: NDArray[np.float64] | None) -> Any:
        if not self.scalable:
            return super().standardize(rows, weights)
        self.scaling = Scaling.of_rows(rows, weights)
        return self.scaling.apply(rows)

    def _keep_differences(
        self, rows: Any, roundings: dict[int, integers.Rounding], argument: str
    ) -> Any:
        rows = (rows.toarray() if is_sparse(rows) else rows).astype(np.float64)
        for column in {*roundings, *self.origins}:
            label = (
                self.names[column] if self.names and len(self.names) == rows.shape[1] else column
            )
            rows[:, column] = integers.keep_differences(
                rows[:, column],
                roundings.get(column, np.zeros(len(rows))),
                self.origins.get(column, 0),
                self.name,
                partial(integers.name_cell, argument, label),
            )
        return rows

    def _read_dense(
        self, data: Any, argument: str
    ) -> tuple[NDArray[Any], dict[int, integers.Rounding]]:
        data = records_as_table(data, self.n_features)
        if is_table(data):
            if self.names is not None:
                data = select_columns(data, self.names, argument)
            names, rows, roundings = read_numbers(data, argument, self.allows_missing)
            if self.n_features is None:
                self.names = names
            check_shape(argument, rows.shape)
            return check_numbers(argument, rows), roundings
        if is_column_of_rows(data):
            data = list(np.asarray(data))
        rows = check_numbers(argument, data)
        if rows.ndim == 3 and self.takes_series:
            rows = self._flattened(rows, argument)
        if rows.ndim == 1 and self.n_features in (None, 1):
            rows = rows[:, None]  # points on a line
        elif rows.shape == (self.n_features,):
            raise ValueError(
                f"{argument} must have two dimensions, but its shape is {rows.shape}; "
                "for one row pass [row]"
            )
        check_shape(argument, rows.shape)
        return rows, integers.roundings_of(data, rows)

    def take(self, rows: Any, indices: NDArray[np.intp]) -> Any:
        taken = rows[indices]
        # A stored result must open where the package that defines bfloat16 is absent.
        return taken.astype(np.float32) if taken.dtype.name == "bfloat16" else taken

    def _flattened(self, series: NDArray[Any], argument: str) -> NDArray[Any]:
        if self.n_features is None:
            self.row_shape = series.shape[1:]
        elif self.row_shape not in (None, series.shape[1:]):
            raise ValueError(
                f"{argument} has rows of shape {series.shape[1:]}, but {self.row_shape} is expected"
            )
        return series.reshape(len(series), series.shape[1] * series.shape[2])

    def distances(self, points: Any, candidates: Any | None, n_threads: int) -> Distances:
        if is_sparse(points) or is_sparse(candidates):
            return sparse_rows_distances(self.name, self.parameters, points, candidates)
        call = Call(n_threads)
        return Distances.of_features(call, points, candidates, self.name, self.parameters)


MinkowskiMetric = VectorMetric  # as pickles of 0.1.0 name it
