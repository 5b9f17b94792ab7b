"""Tables of intervals in files."""

from __future__ import annotations

import codecs
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from os import PathLike
from typing import TYPE_CHECKING, Any, TypeVar

from numpy.typing import NDArray

from ._intervals import RowError, paired_attributes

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
    written: dict[str, str] = {}
    for name in table.names:
        if written.setdefault(_plain_name(name), name) != name:
            raise ValueError(f"{table.source_name} has two columns for {_plain_name(name)!r}")
    names = [f"{name}_{end}" for name in paired_attributes(written) for end in ("min", "max")]
    if "support" in written:
        names.append("support")
    with rows_as_lines(table):
        return build({name: table.numbers(written[name]) for name in names})


def is_interval_column(name: str) -> bool:
    plain = _plain_name(name)
    return plain == "support" or plain.endswith(("_min", "_max"))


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


def _plain_name(name: str) -> str:
    """Without a guarding apostrophe, and with `_min`, `_max` and `support` in lower case."""
    if name.lower() == "support":
        return "support"
    if name.lower().endswith(("_min", "_max")):
        name = name[:-4] + name[-4:].lower()
    return name[1:] if _format_cell(name[1:]) == name else name


def _format_cell(value: str | float) -> str:
    if isinstance(value, str):
        from .._table.cells import defuse_formula

        return defuse_formula(value)
    return "" if value != value else repr(value).removesuffix(".0")
