"""Data frames in and out. No data-frame library is imported until it is asked for."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from numpy.typing import NDArray

from .._extras import require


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


def make_frame(columns: dict[str, NDArray[Any]], library: str) -> Any:
    if library == "pandas":
        import pandas

        return pandas.DataFrame(columns)
    if library == "polars":
        import polars

        return polars.DataFrame(columns, nan_to_null=True)
    raise ValueError(f"library must be 'pandas' or 'polars', got {library!r}")
