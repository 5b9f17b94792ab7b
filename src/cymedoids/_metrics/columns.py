"""One column from any library, as a NumPy array and a mask of its missing values."""

from __future__ import annotations

import datetime
import sys
from collections.abc import Sequence
from numbers import Number
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cymedoids._extras import require
from cymedoids._metrics.integers import rounding_of


class Column(NamedTuple):
    values: NDArray[Any]  # anything may stand where `missing` is set
    missing: NDArray[np.bool_]
    categorical: bool = False
    levels: tuple[Any, ...] | None = None  # of an ordered categorical


def is_number(cell: Any) -> bool:
    """Whether a cell is a number, or text that spells one."""
    try:
        float(cell)
    except (TypeError, ValueError):
        return False
    return True


def load_narwhals() -> Any:
    return require("narwhals.stable.v2", extra="frames", purpose="Reading a data frame")


def series_column(series: Any) -> Column:
    narwhals, dtype = load_narwhals(), series.dtype
    missing = series.is_null().to_numpy()
    if dtype == narwhals.Categorical or dtype == narwhals.Enum:
        levels = None
        if series.implementation.is_polars():  # only its Enum has an order that somebody chose
            levels = dtype.categories if dtype == narwhals.Enum else None
        elif narwhals.is_ordered_categorical(series):
            levels = tuple(series.cat.get_categories().to_list())
        return Column(_objects(series.to_list()), missing, True, levels)
    if dtype.is_decimal():
        series = series.cast(narwhals.Float64)
    # Without their nulls, integers and booleans keep their types in every library.
    present = series.drop_nulls() if missing.any() else series
    column = read_column(present.to_numpy())
    if present is series:
        return column
    values = np.zeros((len(missing), *column.values.shape[1:]), column.values.dtype)
    values[~missing] = column.values
    all_missing = np.ones(values.shape, bool)
    all_missing[~missing] = column.missing
    return Column(values, all_missing)


def _objects(cells: Sequence[Any]) -> NDArray[np.object_]:
    return np.fromiter(cells, object, len(cells))


def read_column(given: Any) -> Column:
    if hasattr(given, "to_pylist") and not hasattr(given, "chunks"):
        given = sys.modules["pyarrow"].chunked_array([given])  # the form that Narwhals takes
    if hasattr(given, "is_null") or hasattr(given, "isna"):
        series = load_narwhals().from_native(given, series_only=True, pass_through=True)
        if series is not given:
            return series_column(series)
    values = _objects(given) if isinstance(given, list | tuple) else np.asarray(given)
    masked = np.ma.getmaskarray(given) if hasattr(given, "mask") else False
    if values.dtype.name == "bfloat16":  # which NumPy does not count among its floats
        values = values.astype(np.float32)
    if values.dtype.kind in "OT" and values.ndim == 1:
        return _object_column(values.astype(object, copy=False), masked)
    if values.dtype.kind in "fmM":
        return Column(values, np.isnan(values) | masked)
    return Column(values, np.zeros(values.shape, bool) | masked)


def is_missing(cell: Any) -> bool:
    # NaN and NaT differ from themselves, and pandas' NA compares as NA.
    if isinstance(cell, np.ndarray) and cell.ndim:
        return False
    same = cell == cell
    return (
        cell is None
        or same is False
        or same is np.False_
        or (same is cell and not isinstance(cell, bool))
    )


def _simplified(cell: Any) -> Any:
    if isinstance(cell, np.number | np.bool_):
        return cell.item()
    if isinstance(cell, datetime.datetime) and cell.tzinfo is not None:
        return cell.astimezone(datetime.UTC).replace(tzinfo=None)
    if isinstance(cell, datetime.time):
        return datetime.datetime.combine(datetime.date.min, cell, None) - datetime.datetime.min
    return getattr(cell, "start_time", cell) if hasattr(cell, "to_timestamp") else cell  # a Period


def _object_column(values: NDArray[np.object_], masked: Any) -> Column:
    """Python objects, as booleans, numbers or times if they are all of that kind."""
    cells = values.tolist()
    if set(map(type, cells)) == {str}:
        return Column(values, np.zeros(len(cells), bool) | masked)
    cells = list(map(_simplified, cells))
    missing = np.fromiter(map(is_missing, cells), bool, len(cells)) | masked
    values = _objects(cells)
    present = values[~missing]
    kinds = set(map(type, present))
    dtype: Any
    if kinds == {bool}:
        dtype = bool
    elif kinds == {int} and max(map(abs, present)) < 2**63:
        dtype = np.int64
    elif kinds == {int} and min(present) >= 0 and max(present) < 2**64:
        dtype = np.uint64
    elif complex not in kinds and all(issubclass(kind, Number) for kind in kinds):
        if int in kinds and (rounding := rounding_of(present)) is not None and rounding.any():
            raise ValueError(
                f"the integer {present[rounding != 0][0]} would be rounded, since no integer type "
                "holds its whole column; subtract an offset, or pass such codes as text"
            )
        dtype = np.float64
    elif all(hasattr(kind, "toordinal") or kind is np.datetime64 for kind in kinds):
        dtype = "datetime64[us]"
    elif all(hasattr(kind, "total_seconds") for kind in kinds):
        dtype = "timedelta64[us]"
    else:
        return Column(values, missing)
    typed = np.zeros(len(values), dtype)
    typed[~missing] = present
    return Column(typed, missing | (typed != typed))
