"""Tables as NumPy columns: a dict, a structured array, or a pandas, Polars or Arrow frame."""

from __future__ import annotations

import datetime
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from numbers import Number
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cymedoids._extras import require
from cymedoids._metrics.integers import Rounding, could_be_wide, is_wide, rounding_of
from cymedoids._validation import check_shape, is_sparse

_CELLS_IN_CACHE = 1 << 15


class Column(NamedTuple):
    values: NDArray[Any]  # anything may stand where `missing` is set
    missing: NDArray[np.bool_]
    categorical: bool = False
    levels: tuple[Any, ...] | None = None  # of an ordered categorical


def is_table(data: object) -> bool:
    if isinstance(data, np.ndarray):
        return data.dtype.names is not None
    # One of SciPy's sparse formats is a dict.
    return (isinstance(data, Mapping) and not is_sparse(data)) or hasattr(type(data), "columns")


def is_column_of_rows(data: Any) -> bool:
    """Whether it is a series or an array with a list in each cell, as embeddings are often kept."""
    if len(getattr(data, "shape", ())) != 1 or len(data) == 0:
        return False
    cells = np.asarray(data)
    return cells.dtype == object and isinstance(cells[0], list | tuple | np.ndarray)


def column_names(table: Any) -> list[Any]:
    if isinstance(table, np.ndarray):
        return list(table.dtype.names or ())
    if isinstance(table, Mapping):
        return list(table)
    return list(table.column_names if hasattr(type(table), "column_names") else table.columns)


def read_columns(table: Any, argument: str) -> dict[Hashable, Column]:
    if isinstance(table, Mapping | np.ndarray):
        columns = {name: _plain_column(table[name]) for name in column_names(table)}
    else:
        frame = _as_frame(table, argument)
        columns = {series.name: _series_column(series) for series in frame.iter_columns()}
    n_rows = next((len(np.atleast_1d(column.values)) for column in columns.values()), 0)
    for name, column in columns.items():
        if column.values.shape != (n_rows,):
            raise ValueError(
                f"{argument} needs columns of one length, but column {name!r} has shape "
                f"{column.values.shape} where ({n_rows},) is expected"
            )
    check_shape(argument, (n_rows, len(columns)))
    return columns


def read_numbers(
    table: Any, argument: str, allow_missing: bool = False
) -> tuple[list[Hashable], NDArray[Any], dict[int, Rounding]]:
    """The names, the rows and the roundings of a table of numbers. A missing one is NaN."""
    dtypes = [] if isinstance(table, Mapping) else list(getattr(table, "dtypes", []))
    if dtypes and all(isinstance(dtype, np.dtype) and dtype.kind in "fiu" for dtype in dtypes):
        # pandas often holds such a frame as one array, which then needs no copy.
        names, rows = list(table.columns), np.asarray(table)
        _check_distinct(names, argument)
        has_wide = any(map(could_be_wide, dtypes)) and is_wide(rows)
        if not has_wide and (allow_missing or not np.isnan(rows).any()):
            return names, rows, {}
    columns = read_columns(table, argument)
    for name, column in columns.items():
        if column.missing.any() and not allow_missing:
            raise ValueError(
                f"{argument} has a missing value (NaN) in row {column.missing.argmax()}, column "
                f"{name!r}. Drop or fill such values, or use metric='gower', which allows them"
            )
        if column.categorical or column.values.dtype.kind not in "fiub":
            cells = column.values.tolist()
            example = next((cell for cell in cells if not is_number(cell)), cells[0])
            raise TypeError(
                f"column {name!r} of {argument} holds text, categories or dates, such as "
                f"{example!r:.60}; drop it, or use metric='gower' for a table of mixed types"
            )
    return list(columns), _filled_rows(columns, None, np.nan), _roundings(columns)


def read_rows(table: Any, argument: str) -> tuple[list[Hashable], NDArray[Any]]:
    """The names and the rows of any table: numbers with NaN, or else objects with None."""
    columns = read_columns(table, argument)
    if all(column.values.dtype.kind in "fiub" for column in columns.values()):
        rows = _filled_rows(columns, None, np.nan)
        if rows.dtype.kind != "f" or not _roundings(columns):
            return list(columns), rows
    return list(columns), _filled_rows(columns, object, None)


def side_by_side(columns: Sequence[NDArray[Any]]) -> NDArray[Any]:
    """`np.stack(columns, axis=1)`, but a few rows at a time, which then stay in the cache."""
    dtype = np.result_type(*{column.dtype for column in columns})
    rows = np.empty((len(columns[0]), len(columns)), dtype)
    step = max(_CELLS_IN_CACHE // len(columns), 1024)
    for start in range(0, len(rows), step):
        part = slice(start, start + step)
        rows[part] = np.array([column[part] for column in columns], dtype).T
    return rows


def _roundings(columns: dict[Hashable, Column]) -> dict[int, Rounding]:
    found = (rounding_of(column.values) for column in columns.values())
    return {position: rounding for position, rounding in enumerate(found) if rounding is not None}


def _filled_rows(columns: dict[Hashable, Column], dtype: Any, filler: Any) -> NDArray[Any]:
    filled = []
    for values, missing, *_ in columns.values():
        if dtype is object and values.dtype.kind in "mM":  # nanoseconds would become integers
            values = values.astype(f"{values.dtype.kind}8[us]")
        values = np.asarray(values, dtype)
        filled.append(np.where(missing, filler, values) if missing.any() else values)
    return side_by_side(filled)


def select_columns(table: Any, expected: Sequence[Any], argument: str) -> Any:
    """The table with the expected columns alone, in their order."""
    names = column_names(table)
    if names == list(expected):
        return table
    position = {name: p for p, name in enumerate(names)}
    if absent := [name for name in expected if name not in position]:
        raise ValueError(
            f"{argument} lacks the columns {absent!r:.200}; its columns are {names!r:.200}"
        )
    if isinstance(table, Mapping | np.ndarray):
        return {name: table[name] for name in expected}
    return _as_frame(table, argument)[:, [position[name] for name in expected]].to_native()


def is_number(cell: Any) -> bool:
    """Whether a cell is a number, or text that spells one."""
    try:
        float(cell)
    except (TypeError, ValueError):
        return False
    return True


def _check_distinct(names: Sequence[Hashable], argument: str) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise ValueError(f"{argument} has {count} columns named {name!r}; rename them")


def _narwhals() -> Any:
    return require("narwhals.stable.v2", extra="frames", purpose="Reading a data frame")


def _as_frame(table: Any, argument: str) -> Any:
    frame = _narwhals().from_native(table, eager_only=True, pass_through=True)
    if not isinstance(frame, _narwhals().DataFrame):
        raise TypeError(
            f"{argument} is a {type(table).__name__}, but a table must be a dict of columns or a "
            "pandas, Polars or Arrow frame in memory; collect a lazy frame first"
        )
    return frame


def _series_column(series: Any) -> Column:
    narwhals, dtype = _narwhals(), series.dtype
    missing = series.is_null().to_numpy()
    if dtype == narwhals.Categorical or dtype == narwhals.Enum:
        levels = None
        # Polars calls the order in which it met the values an order too.
        if narwhals.is_ordered_categorical(series) and (
            dtype == narwhals.Enum or not series.implementation.is_polars()
        ):
            levels = tuple(series.cat.get_categories().to_list())
        return Column(_objects(series.to_list()), missing, True, levels)
    if dtype.is_decimal():
        series = series.cast(narwhals.Float64)
    # Without their nulls, integers and booleans keep their types in every library.
    present = series.drop_nulls() if missing.any() else series
    column = _plain_column(present.to_numpy())
    if present is series:
        return column
    values = np.zeros(len(missing), column.values.dtype)
    values[~missing] = column.values
    all_missing = missing.copy()
    all_missing[~missing] = column.missing
    return Column(values, all_missing)


def _objects(cells: Sequence[Any]) -> NDArray[np.object_]:
    return np.fromiter(cells, object, len(cells))


def _plain_column(given: Any) -> Column:
    if hasattr(given, "is_null") or hasattr(given, "isna"):
        series = _narwhals().from_native(given, series_only=True, pass_through=True)
        if series is not given:
            return _series_column(series)
    values = _objects(given) if isinstance(given, list | tuple) else np.asarray(given)
    masked = np.ma.getmaskarray(given) if hasattr(given, "mask") else False
    if values.dtype.kind in "OT" and values.ndim == 1:
        return _object_column(values.astype(object, copy=False), masked)
    if values.dtype.kind in "fmM":
        return Column(values, np.isnan(values) | masked)
    return Column(values, np.zeros(values.shape, bool) | masked)


def _is_missing(cell: Any) -> bool:
    # NaN and NaT differ from themselves, and pandas' NA compares as NA.
    same = cell == cell
    return cell is None or same is False or (same is cell and not isinstance(cell, bool))


def _simplified(cell: Any) -> Any:
    if isinstance(cell, np.number | np.bool_):
        return cell.item()
    if isinstance(cell, datetime.time):
        return datetime.datetime.combine(datetime.date.min, cell, None) - datetime.datetime.min
    return getattr(cell, "start_time", cell) if hasattr(cell, "to_timestamp") else cell  # a Period


def _object_column(values: NDArray[np.object_], masked: Any) -> Column:
    """Python objects, as booleans, numbers or times if they are all of that kind."""
    cells = values.tolist()
    if set(map(type, cells)) == {str}:
        return Column(values, np.zeros(len(cells), bool) | masked)
    cells = list(map(_simplified, cells))
    missing = np.fromiter(map(_is_missing, cells), bool, len(cells)) | masked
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
