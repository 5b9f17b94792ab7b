"""Tables of intervals in files."""

from __future__ import annotations

import codecs
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from os import PathLike
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ._intervals import RowError, interval_columns

if TYPE_CHECKING:
    from .._table import Table

Built = TypeVar("Built")
Builder = Callable[[dict[str, NDArray[Any]]], Built]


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


def write_csv(path: str | PathLike[str], columns: dict[str, NDArray[Any]], overwrite: bool) -> None:
    import csv

    from .._table.replace import replacing

    if not overwrite and os.path.lexists(path):
        raise FileExistsError(f"{path} exists; choose another name or pass overwrite=True")
    with replacing(path) as stream:
        csv.writer(codecs.getwriter("utf-8")(stream)).writerows(text_rows(columns))


def text_rows(columns: Mapping[str, NDArray[Any]]) -> Iterator[list[str]]:
    """The header and the rows of a new file, in which NaN is an empty cell."""
    yield list(map(_format_cell, columns))
    for row in zip(*(column.tolist() for column in columns.values()), strict=True):
        yield list(map(_format_cell, row))


def _unguarded(name: str) -> str:
    """Without the apostrophe that keeps a spreadsheet from taking it for a formula."""
    return name[1:] if _format_cell(name[1:]) == name else name


def _format_cell(value: str | float) -> str:
    if isinstance(value, str):
        from .._table.cells import defuse_formula

        return defuse_formula(value)
    return "" if value != value else repr(value).removesuffix(".0")
