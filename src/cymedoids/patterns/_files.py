"""Tables of intervals in files."""

from __future__ import annotations

from collections.abc import Callable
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
    try:
        return build({name: table.numbers(written[name]) for name in names})
    except RowError as error:
        raise ValueError(f"{table.locate(error.row)}: {error.cause}") from None


def write_csv(path: str | PathLike[str], columns: dict[str, NDArray[Any]], overwrite: bool) -> None:
    import csv

    try:
        with open(path, "w" if overwrite else "x", encoding="utf-8", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(map(format_cell, columns))
            cells = (map(format_cell, column.tolist()) for column in columns.values())
            writer.writerows(zip(*cells, strict=True))
    except FileExistsError:
        raise FileExistsError(
            f"{path} exists; choose another name or pass overwrite=True"
        ) from None


def _plain_name(name: str) -> str:
    """Without a guarding apostrophe, and with `_min`, `_max` and `support` in lower case."""
    if name.lower() == "support":
        return "support"
    if name.lower().endswith(("_min", "_max")):
        name = name[:-4] + name[-4:].lower()
    return name[1:] if format_cell(name[1:]) == name else name


def format_cell(value: str | float) -> str:
    if isinstance(value, str):
        from .._table.cells import defuse_formula

        return defuse_formula(value)
    return "" if value != value else repr(value).removesuffix(".0")
