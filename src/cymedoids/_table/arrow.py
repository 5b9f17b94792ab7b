"""Parquet, folders of Parquet and Feather, through PyArrow."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from typing import IO, Any

import numpy as np

from .._extras import require
from .blocks import ALL, Cells, Heading
from .cells import normalize
from .errors import TableError, check_size

_ROWS_IN_A_BLOCK = 1 << 16
_MONTHS_IN = {"Y": 12, "A": 12, "Q": 3, "M": 1}
_MONTHS = ["JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"]
_DAYS = ["SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"]
_TIME_UNITS = {"h": "h", "min": "m", "t": "m", "s": "s", "ms": "ms", "us": "us", "ns": "ns"}


class ArrowBlock:
    def __init__(self, batch: Any, first_row: int) -> None:
        self.batch = batch
        self.lines = first_row + np.arange(batch.num_rows)
        self._columns = list(map(_periods_as_dates, batch.columns, batch.schema))

    def columns(self) -> Sequence[Cells]:
        return list(map(_read_column, self._columns))

    def written(self, positions: Sequence[int], rows: slice = ALL) -> Sequence[Sequence[str]]:
        return [_spelt(self._columns[position][rows]) for position in positions]


def read_arrow(source: IO[bytes] | str, kind: str, heading: Heading) -> Iterator[ArrowBlock]:
    """The heading is complete once the first block has been read."""
    require("pyarrow.parquet", extra="cli", purpose=f"Reading {kind}")
    from pyarrow import types

    try:
        schema, n_rows, batches = _open(source, kind)
        check_size(heading.source_name, n_rows, len(schema))
        heading.name_columns(schema.names, len(schema))
        fields = dict(zip(heading.names, schema, strict=True))
        index = (schema.pandas_metadata or {}).get("index_columns", [])
        heading.row_names = [name for name, field in fields.items() if field.name in index]
        heading.nested = [name for name, field in fields.items() if field.type.num_fields]
        n_read = 0
        for batch in filter(len, batches):
            for name, column in zip(heading.names, batch.columns, strict=True):
                if types.is_dictionary(column.type):
                    order = _spelt(column.dictionary) if column.type.ordered else []
                    met = map(normalize, (heading.levels.get(name) or []) + order)
                    heading.levels[name] = list(dict.fromkeys(met)) or None
            yield ArrowBlock(batch, n_read)
            n_read += len(batch)
    except TableError:
        raise
    except Exception as error:  # damage to pandas' notes in the file raises Python's own errors
        raise TableError(f"{heading.source_name} cannot be read as {kind}: {error}") from None


def _open(source: IO[bytes] | str, kind: str) -> tuple[Any, int, Iterator[Any]]:
    from pyarrow import feather, parquet, types, unify_schemas

    if kind == "Parquet":
        file = parquet.ParquetFile(source)
        return file.schema_arrow, file.metadata.num_rows, file.iter_batches(_ROWS_IN_A_BLOCK)
    if kind == "Feather":
        table = feather.read_table(source)
        for column in table.columns:  # Arrow would follow a damaged offset or index unchecked
            column.validate(full=not types.is_primitive(column.type))
        return table.schema, table.num_rows, table.to_batches(_ROWS_IN_A_BLOCK)
    from pyarrow.dataset import dataset

    found = dataset(source, partitioning="hive")
    # Dask numbers its parts without padding, and a part may lack a column.
    files = sorted(found.files, key=lambda f: re.sub(r"\d+", lambda n: n[0].zfill(20), f))
    schemas = [found.schema, *map(parquet.read_schema, files)]
    schema = unify_schemas(schemas, promote_options="permissive")
    parts = dataset(files, schema, partitioning="hive", partition_base_dir=source)
    return schema, parts.count_rows(), parts.to_batches(batch_size=_ROWS_IN_A_BLOCK)


def _periods_as_dates(column: Any, field: Any) -> Any:
    """pandas counts periods from 1970. Each becomes the date that it starts on."""
    import pyarrow

    metadata = field.metadata or {}
    if metadata.get(b"ARROW:extension:name") == b"pandas.period":  # where pandas is not loaded
        frequency = json.loads(metadata[b"ARROW:extension:metadata"])["freq"]
    elif getattr(field.type, "extension_name", None) == "pandas.period":
        frequency, column = field.type.freq, column.storage
    else:
        return column
    step, _, last = frequency.lstrip("0123456789").partition("-")
    counts = column.fill_null(0).to_numpy()
    if step in _MONTHS_IN:  # a fiscal year ends in the month `last`
        starts = (counts * _MONTHS_IN[step] + _MONTHS.index(last or "DEC") - 11).astype("M8[M]")
    elif step == "W":  # week 0 starts from 22 to 28 December 1969, on the day after `last`
        starts = np.datetime64("1969-12-22") + (counts * 7 + _DAYS.index(last or "SUN"))
    else:
        starts = counts.astype(f"M8[{_TIME_UNITS.get(step.lower(), 'D')}]")
    unit = "us" if step.lower() in _TIME_UNITS else "D"
    return pyarrow.array(starts.astype(f"M8[{unit}]"), mask=np.asarray(column.is_null()))


def _read_column(column: Any) -> Cells:
    from pyarrow import types

    kind = column.type
    if types.is_decimal(kind) or types.is_integer(kind) or types.is_floating(kind):
        column = column.cast("float64", safe=False)
    elif not (types.is_timestamp(kind) or types.is_date(kind) or types.is_duration(kind)):
        return _spelt(column)
    values = np.asarray(column.to_numpy(zero_copy_only=False))
    return values / np.timedelta64(1, "s") if types.is_duration(kind) else values


def _spelt(column: Any) -> list[str]:
    if column.type in ("float", "double"):  # Arrow is quicker, and adds no digits to a float32
        column = column.cast("string")
    try:
        cells = column.to_pylist()
    except OverflowError:  # a time past Python's year 9999, which databases write for "never"
        cells = column.cast("string").to_pylist()
    return ["" if cell is None else str(cell) for cell in cells]
