"""What every file format is read into."""

from __future__ import annotations

import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import cells
from .cells import Kind


class TableError(ValueError):
    """A table that cannot be read safely. `option` is an argument and value that may settle it."""

    def __init__(self, cause: str, option: tuple[str, object] | None = None) -> None:
        super().__init__(cause if option is None else f"{cause} {option[0]}={option[1]!r}")
        self.cause = cause
        self.option = option


class Table(ABC):
    """Named columns of one length. A column is checked when it is asked for, not before.

    `columns` holds float64 with NaN, datetime64 with NaT, or `str` objects with None.
    """

    source_name: str
    n_rows: int
    columns: dict[str, NDArray[Any]]
    header: list[str] | None  # as written, where the file has one
    # The columns that the file declares to be categories, with their order if they have one.
    levels: Mapping[str, list[str] | None] = MappingProxyType({})
    row_names: Sequence[str] = ()  # the columns that the file declares to be an index
    nested: Sequence[str] = ()  # those whose cells are lists or records
    delimiter = ","
    decimal = "."
    encoding = "utf-8"

    @abstractmethod
    def locate(self, row: int) -> str:
        """Name a row as the user can find it, such as "readings.csv, line 7"."""

    @abstractmethod
    def cells(self, rows: Sequence[int]) -> list[list[str]]:
        """Return the cells of a few rows as they were written."""

    @abstractmethod
    def records(self) -> Iterator[list[str]]:
        """Yield all rows in blocks, each row as delimited text without a line end."""

    @abstractmethod
    def _written(self, name: str) -> Iterable[object]:
        """Return a column's cells as the file has them."""

    @property
    def names(self) -> list[str]:
        return list(self.columns)

    def kind(self, name: str) -> Kind:
        """What the column holds. Stray words among numbers leave it a (faulty) number column."""
        values = self.columns[name]
        if values.dtype == object:
            kind = cells.kind_of(values)
            return "text" if name in self.levels and kind != "empty" else kind
        if np.isnan(values).all():
            return "empty"
        return "date" if values.dtype.kind == "M" else "number"

    def numbers(self, name: str) -> NDArray[np.float64]:
        """Return a column as float64 with NaN where missing, or name its first faulty cell."""
        values = self.columns[name]
        if values.dtype.kind == "M":
            raise TableError(f"{self.source_name}: column {name!r} holds dates, not numbers")
        if values.dtype == object:
            values = self._parse_numbers(name)
        if np.isinf(values).any():
            raise TableError(f"{self.describe(int(np.isinf(values).argmax()), name)} is infinite")
        return values

    def dates(self, name: str) -> NDArray[np.float64]:
        """Return ISO 8601 dates as days since 1970, or name the first cell that is none."""
        values = self.columns[name]
        if values.dtype.kind == "M":
            return np.asarray((values - np.datetime64(0, "s")) / np.timedelta64(1, "D"))
        days = np.empty(self.n_rows)
        for row, cell in enumerate(self.text(name)):
            try:
                days[row] = cells.parse_date(cell)
            except ValueError:
                raise TableError(
                    f"{self.describe(row, name)} holds {cell!r}, not a date written as YYYY-MM-DD"
                ) from None
        return days

    def text(self, name: str) -> NDArray[np.object_]:
        """Return a column as `str` objects, with None where missing."""
        values = self.columns[name]
        if values.dtype == object:
            return cells.categories(values)
        # As numbers, the codes 1.1 and 1.10 would be the same, and so would long identifiers.
        words = np.array([sys.intern(str(cell).strip()) for cell in self._written(name)], object)
        words[np.isnan(values)] = None
        return words

    def describe(self, row: int, name: str) -> str:
        return f"{self.locate(row)}, column {name!r}"

    def _parse_numbers(self, name: str) -> NDArray[np.float64]:
        written = [cell or "" for cell in self.columns[name]]
        parsed = cells.parse_numbers(written, self.decimal)
        if parsed is not None:
            return parsed
        row = next(i for i, cell in enumerate(written) if not cells.is_number(cell, self.decimal))
        fault = f"{self.describe(row, name)} holds {written[row]!r}, which is not a number"
        if self.decimal == "." and cells.is_number(written[row], ","):
            raise TableError(
                f"{fault}. Remove thousands separators or, for decimal commas, pass",
                ("decimal", ","),
            )
        raise TableError(
            f"{fault}. Write plain numbers, without units or thousands separators, "
            "and leave missing cells empty"
        )
