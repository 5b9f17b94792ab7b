"""Parquet, through PyArrow."""

from __future__ import annotations

import csv
import io
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._extras import require
from . import cells, layout
from .source import Source
from .table import Table, TableError


class ParquetTable(Table):
    def __init__(self, source: Source) -> None:
        parquet = require("pyarrow.parquet", extra="cli", purpose="Reading Parquet")
        import pyarrow

        self.source_name = source.name
        try:
            with source.open() as stream:
                self.arrow = parquet.ParquetFile(stream).read()
        except (pyarrow.ArrowException, OSError) as error:
            raise TableError(f"{source.name} cannot be read as Parquet: {error}") from None
        self.n_rows = self.arrow.num_rows
        if self.n_rows == 0:
            raise TableError(f"{source.name} has no rows")
        self.header = self.arrow.column_names
        names = layout.column_names(self.arrow.column_names, source.name)
        self.columns = dict(zip(names, map(_to_numpy, self.arrow.columns), strict=True))
        self.levels = {
            name: _levels(column)
            for name, column in zip(names, self.arrow.columns, strict=True)
            if pyarrow.types.is_dictionary(column.type)
        }
        index = (self.arrow.schema.pandas_metadata or {}).get("index_columns", [])
        fields = dict(zip(names, self.arrow.schema, strict=True))
        self.row_names = [name for name, field in fields.items() if field.name in index]
        self.nested = [name for name, f in fields.items() if pyarrow.types.is_nested(f.type)]

    def locate(self, row: int) -> str:
        return f"{self.source_name}, row {row}"

    def cells(self, rows: Sequence[int]) -> list[list[str]]:
        return _written(self.arrow.take(list(rows)))

    def records(self) -> Iterator[list[str]]:
        for batch in self.arrow.to_batches(max_chunksize=10_000):
            if batch.num_rows:
                yield [_join(row) for row in _written(batch)]

    def _written(self, name: str) -> Iterable[object]:
        return list(self.arrow.column(self.names.index(name)).to_pylist())


def _to_numpy(column: Any) -> NDArray[Any]:
    import pyarrow
    from pyarrow import types

    kind = column.type
    if types.is_timestamp(kind) or types.is_date(kind):
        return np.asarray(column.to_numpy())
    if types.is_integer(kind) or types.is_floating(kind) or types.is_decimal(kind):
        return np.asarray(column.cast(pyarrow.float64(), safe=False).to_numpy())
    words = [None if cell is None else sys.intern(str(cell).strip()) for cell in column.to_pylist()]
    return np.array(words, dtype=object)


def _levels(column: Any) -> list[str] | None:
    if not column.type.ordered:
        return None
    levels = column.unify_dictionaries().chunk(0).dictionary.to_pylist()
    return [cells.normalize(str(level)) for level in levels]


def _written(arrow: Any) -> list[list[str]]:
    rows = zip(*(column.to_pylist() for column in arrow.columns), strict=True)
    return [["" if cell is None else str(cell) for cell in row] for row in rows]


def _join(row: list[str]) -> str:
    text = io.StringIO()
    csv.writer(text).writerow(map(cells.defuse_formula, row))
    return text.getvalue().removesuffix("\r\n")
