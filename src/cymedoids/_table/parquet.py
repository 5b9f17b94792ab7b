"""Parquet, through PyArrow."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._extras import require
from . import cells, layout
from .source import Source
from .table import Table, TableError
from .words import Words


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
        self.columns = dict(zip(names, map(_read_column, self.arrow.columns), strict=True))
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
        columns = self.arrow.take(list(rows)).columns
        return list(map(list, zip(*map(_spelt, columns), strict=True)))

    def rows(self) -> Iterator[Sequence[Sequence[str]]]:
        numeric = [not isinstance(values, Words) for values in self.columns.values()]
        for batch in self.arrow.to_batches(max_chunksize=10_000):
            columns = [
                written if is_safe else map(cells.defuse_formula, written)
                for written, is_safe in zip(map(_spelt, batch.columns), numeric, strict=True)
            ]
            yield list(zip(*columns, strict=True))

    def _written(self, names: Sequence[str]) -> list[Words]:
        return [_to_words(self.arrow.column(position)) for position in self._positions(names)]


def _read_column(column: Any) -> NDArray[Any] | Words:
    import pyarrow
    from pyarrow import types

    kind = column.type
    if types.is_timestamp(kind) or types.is_date(kind):
        return np.asarray(column.to_numpy())
    if types.is_integer(kind) or types.is_floating(kind) or types.is_decimal(kind):
        return np.asarray(column.cast(pyarrow.float64(), safe=False).to_numpy())
    return _to_words(column)


def _to_words(column: Any) -> Words:
    from pyarrow import compute, types

    if types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    kind = column.type
    if not (types.is_string(kind) or types.is_large_string(kind) or types.is_boolean(kind)):
        return Words.of(map(str.strip, _spelt(column)))  # Arrow cannot compare every type
    distinct = column.unique()
    words = Words(_spelt(distinct), compute.index_in(column, distinct).to_numpy())
    return words.respelt(map(str.strip, words.distinct))


def _levels(column: Any) -> list[str] | None:
    if not column.type.ordered:
        return None
    levels = column.unify_dictionaries().chunk(0).dictionary.to_pylist()
    return [cells.normalize(str(level)) for level in levels]


def _spelt(column: Any) -> list[str]:
    if column.type in ("float", "double"):  # Arrow is quicker, and adds no digits to a float32
        column = column.cast("string")
    return ["" if cell is None else str(cell) for cell in column.to_pylist()]
