"""A user's own function as the metric: Python, or compiled."""

from __future__ import annotations

import ctypes
import functools
import inspect
import re
from collections.abc import Callable, Iterable, Mapping
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cymedoids._core.runtime.call import Call
from cymedoids._core.source.callables import compiled_distances, python_distances
from cymedoids._core.source.handle import Distances
from cymedoids._metrics.base import Metric
from cymedoids._metrics.frames import is_table, read_rows, records_as_table, select_columns
from cymedoids._metrics.sparse import summed_rows
from cymedoids._metrics.vectors import VectorMetric
from cymedoids._validation import check_flag, check_shape, is_sparse

_WIDE_INTEGERS = "intptr_t|ptrdiff_t|ssize_t|size_t|Py_ssize_t|npy_intp|int64_t|longlong"
if ctypes.sizeof(ctypes.c_long) == ctypes.sizeof(ctypes.c_ssize_t):
    _WIDE_INTEGERS += "|long"
ROW_SIGNATURE = "double (double *, double *, intptr_t, void *)"
ID_SIGNATURE = "double (intptr_t, intptr_t, void *)"


def function_metric(function: Any, given: Mapping[str, Any]) -> Metric:
    keywords = dict(given)
    is_ours = "symmetric" in keywords and not _has_parameter(function, "symmetric")
    symmetric = is_ours and bool(check_flag("symmetric", keywords.pop("symmetric")))
    if keywords and not callable(function):
        raise ValueError(
            "a compiled metric takes no metric_params but 'symmetric'; give it user_data"
        )
    metric = PythonMetric(function, keywords) if callable(function) else CompiledMetric(function)
    metric.symmetric = symmetric
    return metric


def _has_parameter(function: Any, name: str) -> bool:
    try:
        return name in inspect.signature(function).parameters
    except (TypeError, ValueError):  # compiled, or without a signature
        return False


class PythonMetric(Metric):
    """Rows are a list of the objects that the function takes."""

    names: list[Any] | None = None  # of a table's columns
    takes_arrays: bool | None = None
    symmetric = False

    def __init__(self, function: Callable[..., float], keywords: Mapping[str, Any]) -> None:
        super().__init__(getattr(function, "__name__", "callable"))
        self.function = functools.partial(function, **keywords) if keywords else function

    def read(self, data: Any, argument: str) -> list[Any]:
        if self.names is not None:
            data = records_as_table(data, len(self.names))
        if is_sparse(data):
            matrix = summed_rows(data)
            rows = [matrix[row : row + 1] for row in range(matrix.shape[0])]
        elif is_table(data):
            if self.names is not None:
                data = select_columns(data, self.names, argument)
            names, table = read_rows(data, argument)
            if self.takes_arrays is None:  # this is the first data
                self.names = names
            rows = _array_rows(table)
        elif isinstance(data, np.ndarray) or _is_matrix_of_lists(data):
            rows = _array_rows(np.asanyarray(data))
        elif isinstance(data, Iterable) and not isinstance(data, str | bytes | set | frozenset):
            rows = data.to_pylist() if hasattr(data, "to_pylist") else list(data)
        else:
            raise TypeError(f"{argument} must be a list of rows, not {data!r:.60}")
        check_shape(argument, (len(rows), 1))
        if self.takes_arrays is None:
            self.takes_arrays = isinstance(rows[0], np.ndarray) and rows[0].size > 1
        elif self.takes_arrays and argument == "new" and isinstance(rows[0], Real):
            # The function would broadcast each number against a medoid, and not complain.
            raise ValueError(
                "new holds single numbers, but the fitted rows are arrays; for one row pass [row]"
            )
        return rows

    def take(self, rows: list[Any], indices: NDArray[np.intp]) -> list[Any]:
        chosen = [rows[index] for index in indices]
        # A view would keep all the data alive, and change with it.
        return [row.copy() if isinstance(row, np.ndarray) else row for row in chosen]

    def to_medoids(
        self, data: Any, medoid_rows: list[Any], n_threads: int
    ) -> tuple[Distances, NDArray[np.intp]]:
        if isinstance(data, Mapping) and isinstance(medoid_rows[0], Mapping):
            data = [data]  # one more of the fitted objects, not a table
        return super().to_medoids(data, medoid_rows, n_threads)

    def distances(self, points: Any, candidates: Any | None, n_threads: int) -> Distances:
        return python_distances(Call(1), self.function, points, candidates, self.symmetric)


def _array_rows(array: NDArray[Any]) -> list[Any]:
    if array.dtype.kind in "iu" and array.itemsize < 8:
        array = array.astype(np.int64)  # so that the function's a - b does not wrap around
    array = array.view()
    array.flags.writeable = False
    return list(array)


def _is_matrix_of_lists(data: Any) -> bool:
    return (
        isinstance(data, list)
        and all(isinstance(row, list) and len(row) == len(data[0]) for row in data)
        and all(isinstance(cell, Real) for row in data for cell in row)
    )


class CompiledMetric(VectorMetric):
    """A `scipy.LowLevelCallable` of two rows of float64, or of two integer ids."""

    symmetric = False

    def __init__(self, function: Any) -> None:
        Metric.__init__(self, "compiled")  # which has no declaration
        self.function = function
        signature = _normalized(function.signature)
        self.takes_ids = signature == _normalized(ID_SIGNATURE)
        if not self.takes_ids and signature != _normalized(ROW_SIGNATURE):
            raise ValueError(
                f"a compiled metric must have the signature {ROW_SIGNATURE!r} or "
                f"{ID_SIGNATURE!r}, not {function.signature!r}"
            )

    def read_rows(self, data: Any, argument: str) -> Any:
        if is_sparse(data):
            raise TypeError(f"a compiled metric takes dense rows, but {argument} is sparse")
        if not self.takes_ids:
            return np.ascontiguousarray(super().read_rows(data, argument), np.float64)
        ids = np.asarray(data)
        if ids.ndim != 1 or ids.dtype.kind not in "iu" or ids.size == 0:
            raise ValueError(
                f"the compiled metric takes two integers, so {argument} must list those to pass, "
                f"such as np.arange(n), but it has shape {ids.shape} and type {ids.dtype}"
            )
        return np.ascontiguousarray(ids, np.intp)[:, None]

    def distances(self, points: Any, candidates: Any | None, n_threads: int) -> Distances:
        if self.function is None:
            raise ValueError(
                "a compiled metric does not survive pickling; to assign new rows, use "
                "pairwise(new, data[result.medoids], metric=function).argmin(axis=1)"
            )
        return compiled_distances(
            Call(n_threads), self.function, points, candidates, self.symmetric
        )

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "function": None}  # another process has other addresses


def _normalized(signature: str) -> str:
    compact = re.sub(r"\bconst\b|\s", "", signature)
    return re.sub(rf"\b({_WIDE_INTEGERS})\b", "intptr_t", compact)
