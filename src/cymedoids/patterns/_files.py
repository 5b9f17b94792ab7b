"""Tables of intervals in files and data frames, whose libraries are imported only when needed."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from os import PathLike
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from .._exports import format_cell
from .._extras import require
from ._intervals import RowError, interval_columns

if TYPE_CHECKING:
    from .._table import Table

Built = TypeVar("Built")
Builder = Callable[[dict[str, NDArray[Any]]], Built]


def frame_columns(frame: Any) -> dict[str, Any]:
    """The columns, by name, of a mapping or of a pandas, Polars or PyArrow table."""
    if isinstance(frame, Mapping):
        return {str(name): column for name, column in frame.items()}
    narwhals = require("narwhals", extra="frames", purpose="Reading a data frame")
    table = narwhals.from_native(frame, eager_only=True)

    def to_numpy(column: Any) -> Any:
        if getattr(column.dtype, "time_zone", None):  # a day is the local one
            column = column.dt.replace_time_zone(None)
        whole = column.dtype.is_integer() and not column.null_count()  # long keys stay apart
        as_float = column.dtype.is_numeric() and not whole
        return (column.cast(narwhals.Float64) if as_float else column).to_numpy()

    columns = {str(column.name): to_numpy(column) for column in table.iter_columns()}
    index = narwhals.maybe_get_index(table)
    if index is not None and index.dtype.kind == "M":  # where pandas keeps timestamps
        columns.setdefault(str(index.name or "index"), index.tz_localize(None).to_numpy())
    return columns


def read_intervals(
    path: str | PathLike[str], build: Builder[Built], options: dict[str, Any]
) -> Built:
    from .._table import read_table

    return from_table(read_table(path, **options), build)


def from_table(table: Table, build: Builder[Built]) -> Built:
    """Call `build` with a table's interval and support columns; errors name the file's line."""
    used = interval_columns(table.names)
    # The other columns are not read, but an error may list them.
    columns = {name: np.empty(0) for name in table.names if name not in used}
    for name, plain in used.items():
        if (plain := _unguarded(plain)) in columns:
            raise ValueError(f"{table.source_name} has two columns for {plain!r}")
        columns[plain] = table.numbers(name)
    with rows_as_lines(table):
        return build(columns)


@contextmanager
def rows_as_lines(table: Table) -> Iterator[None]:
    """Restate a fault in a row with its place in the file."""
    try:
        yield
    except RowError as error:
        raise ValueError(f"{table.locate(error.row)}: {error.cause}") from None


def _unguarded(name: str) -> str:
    """Without the apostrophe that keeps a spreadsheet from taking it for a formula."""
    return name[1:] if format_cell(name[1:]) == name else name
