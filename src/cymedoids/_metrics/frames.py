"""Tables as columns or rows: a dict, a structured array, or a pandas, Polars or Arrow frame."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence, Sized
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cymedoids._metrics.columns import Column, is_number, load_narwhals, read_column, series_column
from cymedoids._metrics.integers import Rounding, could_be_wide, is_wide, rounding_of
from cymedoids._validation import check_numbers, check_shape, is_sparse

_CELLS_IN_CACHE = 1 << 15


def is_table(data: object) -> bool:
    if isinstance(data, np.ndarray):
        return data.dtype.names is not None
    return _is_dict(data) or hasattr(type(data), "columns")


def _is_dict(data: object) -> bool:
    return isinstance(data, Mapping) and not is_sparse(data)  # one of SciPy's formats is a dict


def records_as_table(data: Any, n_columns: int | None = None) -> Any:
    """A list of dicts, or one row as a dict or a pandas Series, as a dict of columns.

    Other data is returned as it is. `n_columns` is that of the fit, if there has been one.
    """
    if _is_labelled_row(data, n_columns):
        _check_distinct(list(data.index), "the row")
        data = dict(data.items())
    if _is_dict(data) and data:
        single = [isinstance(v, str | bytes) or not isinstance(v, Sized) for v in data.values()]
        # Beside single values, a list is an embedding; but in a fit, more likely a mistake.
        if all(single) or (any(single) and n_columns is not None):
            data = [data]
    if isinstance(data, list | tuple) and data and all(map(_is_dict, data)):
        names = dict.fromkeys(name for record in data for name in record)
        return {name: [record.get(name) for record in data] for name in names}
    return data


def _is_labelled_row(data: Any, n_columns: int | None) -> bool:
    """A pandas Series is a column, unless the fit had several or its labels are their names."""
    if n_columns is None or not hasattr(data, "iloc") or data.ndim != 1 or data.empty:
        return False
    if is_column_of_rows(data):
        return False
    return n_columns > 1 or (len(data) == 1 and isinstance(data.index[0], str))


def is_column_of_rows(data: Any) -> bool:
    """Whether it is a series or an array with a list in each cell, as embeddings are often kept."""
    is_arrow_array = hasattr(data, "null_count") and not hasattr(data, "shape")
    if not (is_arrow_array or len(getattr(data, "shape", ())) == 1) or len(data) == 0:
        return False
    cells = np.asarray(data)
    return cells.dtype == object and isinstance(cells[0], list | tuple | np.ndarray)


def column_names(table: Any) -> list[Any]:
    if isinstance(table, np.ndarray):
        return list(table.dtype.names or ())
    if isinstance(table, Mapping):
        return list(table)
    return list(table.column_names if hasattr(type(table), "column_names") else table.columns)


def read_columns(table: Any, argument: str, allow_lists: bool = False) -> dict[Hashable, Column]:
    """With `allow_lists`, a column may have two dimensions."""
    if isinstance(table, Mapping | np.ndarray):
        columns = {name: read_column(table[name]) for name in column_names(table)}
    else:
        frame = _as_frame(table, argument)
        columns = {series.name: series_column(series) for series in frame.iter_columns()}
    n_rows = next((len(np.atleast_1d(column.values)) for column in columns.values()), 0)
    for name, column in columns.items():
        if column.values.shape[:1] != (n_rows,) or column.values.ndim > 1 + allow_lists:
            raise ValueError(
                f"{argument} needs columns of one length, but column {name!r} has shape "
                f"{column.values.shape} where ({n_rows},) is expected"
            )
    check_shape(argument, (n_rows, len(columns)))
    return columns


def has_plain_numbers(table: Any) -> bool:
    """Whether it is a pandas frame of NumPy's numbers, which can be read without Narwhals."""
    dtypes = list(table.dtypes) if hasattr(table, "iloc") else []
    return bool(dtypes) and all(
        isinstance(each, np.dtype) and each.kind in "fiu" for each in dtypes
    )


def read_numbers(
    table: Any, argument: str, allow_missing: bool = False
) -> tuple[list[Hashable], NDArray[Any], dict[int, Rounding]]:
    """The names, the rows and the roundings of a table of numbers. A missing one is NaN.

    A column with a list in each cell, such as an embedding, gives a feature for each position.
    """
    if has_plain_numbers(table):
        # pandas often holds such a frame as one array, which then needs no copy.
        names, rows = list(table.columns), np.asarray(table)
        _check_distinct(names, argument)
        has_wide = any(map(could_be_wide, table.dtypes)) and is_wide(rows)
        if not has_wide and (allow_missing or not np.isnan(rows).any()):
            return names, rows, {}
    columns = read_columns(table, argument, allow_lists=True)
    for name, column in columns.items():
        if column.missing.any() and not allow_missing:
            raise ValueError(
                f"{argument} has a missing value (NaN) in row {column.missing.nonzero()[0][0]}, "
                f"column {name!r}. Drop or fill such values, or use metric='gower' or "
                "'nan_euclidean', which allow them"
            )
        if is_column_of_rows(column.values):
            lists = check_numbers(f"column {name!r} of {argument}", list(column.values))
            column = columns[name] = Column(lists, np.zeros(lists.shape, bool))
        if column.categorical or column.values.dtype.kind not in "fiub":
            cells = column.values.tolist()
            example = next((cell for cell in cells if not is_number(cell)), cells[0])
            raise TypeError(
                f"column {name!r} of {argument} holds text, categories or dates, such as "
                f"{example!r:.60}; drop it, or use metric='gower' for a table of mixed types"
            )
    features = [feature for column in columns.values() for feature in _features_of(column)]
    return list(columns), _filled_rows(features, None, np.nan), _roundings(features)


def _features_of(column: Column) -> list[Column]:
    if column.values.ndim == 1:
        return [column]
    return list(map(Column, column.values.T, column.missing.T))


def read_rows(table: Any, argument: str) -> tuple[list[Hashable], NDArray[Any]]:
    """The names and the rows of any table: numbers with NaN, or else objects with None."""
    columns = read_columns(table, argument)
    if all(column.values.dtype.kind in "fiub" for column in columns.values()):
        rows = _filled_rows(columns.values(), None, np.nan)
        if rows.dtype.kind != "f" or not _roundings(columns.values()):
            return list(columns), rows
    return list(columns), _filled_rows(columns.values(), object, None)


def side_by_side(columns: Sequence[NDArray[Any]]) -> NDArray[Any]:
    """`np.stack(columns, axis=1)`, but a few rows at a time, which then stay in the cache."""
    dtype = np.result_type(*{column.dtype for column in columns})
    rows = np.empty((len(columns[0]), len(columns)), dtype)
    step = max(_CELLS_IN_CACHE // len(columns), 1024)
    for start in range(0, len(rows), step):
        part = slice(start, start + step)
        np.stack([column[part] for column in columns], axis=1, out=rows[part])
    return rows


def _roundings(columns: Iterable[Column]) -> dict[int, Rounding]:
    found = (rounding_of(column.values) for column in columns)
    return {position: rounding for position, rounding in enumerate(found) if rounding is not None}


def _filled_rows(columns: Iterable[Column], dtype: Any, filler: Any) -> NDArray[Any]:
    filled = []
    for values, missing, *_ in columns:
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


def _check_distinct(names: Sequence[Hashable], argument: str) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise ValueError(f"{argument} has {count} columns named {name!r}; rename them")


def _as_frame(table: Any, argument: str) -> Any:
    if type(table).__name__ == "RecordBatch":  # Narwhals takes only Arrow's tables
        table = sys.modules["pyarrow"].table(table)
    frame = load_narwhals().from_native(table, eager_only=True, pass_through=True)
    if not isinstance(frame, load_narwhals().DataFrame):
        raise TypeError(
            f"{argument} is a {type(table).__name__}, but a table must be a dict of columns or a "
            "pandas, Polars or Arrow frame in memory; collect a lazy frame first"
        )
    return frame
