"""What every file format is read into."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._metrics.integers import is_wide, rounding_of
from . import cells
from .cells import Kind
from .words import Words

_INTEGER = re.compile(r"[-+]?\d+")
_ROWS_TO_JUDGE_BY = 200


class TableError(ValueError):
    """A table that cannot be read safely. `option` is an argument and value that may settle it."""

    def __init__(self, cause: str, option: tuple[str, object] | None = None) -> None:
        super().__init__(cause if option is None else f"{cause} {option[0]}={option[1]!r}")
        self.cause = cause
        self.option = option


class Table(ABC):
    """Named columns of one length. A column is checked when it is asked for, not before.

    `columns` holds float64 with NaN, datetime64 with NaT, or `Words`.
    """

    source_name: str
    n_rows: int
    columns: dict[str, NDArray[Any] | Words]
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
    def rows(self) -> Iterator[Sequence[Sequence[str]]]:
        """Yield the cells of all rows, in blocks, as they belong in a text file."""

    @abstractmethod
    def _written(self, names: Sequence[str]) -> list[Words]:
        """Return columns of numbers or dates as the file spells them."""

    @property
    def names(self) -> list[str]:
        return list(self.columns)

    @cached_property
    def first_cells(self) -> dict[str, list[str]]:
        """The top of each column as it was written, but stripped."""
        columns = zip(*self.cells(range(min(self.n_rows, _ROWS_TO_JUDGE_BY))), strict=True)
        return {n: list(map(str.strip, c)) for n, c in zip(self.names, columns, strict=True)}

    def kind(self, name: str) -> Kind:
        """What the column holds. Stray words among numbers leave it a (faulty) number column."""
        values = self.columns[name]
        if isinstance(values, Words):
            kind = cells.kind_of(values)
            return "text" if name in self.levels and kind != "empty" else kind
        if np.isnan(values[0]) and np.isnan(values).all():
            return "empty"
        return "date" if values.dtype.kind == "M" else "number"

    def numbers(self, name: str) -> NDArray[np.float64]:
        """Return a column as float64 with NaN where missing, or name its first faulty cell."""
        values = self.columns[name]
        if isinstance(values, Words):
            values = self._parse_numbers(name, values)
        if values.dtype.kind == "M":
            raise TableError(f"{self.source_name}: column {name!r} holds dates, not numbers")
        if np.isinf(values).any():
            raise TableError(f"{self.describe(int(np.isinf(values).argmax()), name)} is infinite")
        return values

    def rounding(self, name: str) -> NDArray[np.float64] | None:
        """What `numbers` lacks of a column's integers beyond 2**53, or None if it has none."""
        values, top = self.numbers(name), self.first_cells[name]
        is_whole = np.array([bool(_INTEGER.fullmatch(cell)) for cell in top])
        if not is_wide(values) or is_wide(values[: len(top)][~is_whole]):
            return None  # such as 2e30, which is not worth another pass over the file
        words = self.text(name)
        whole = [int(word) if _INTEGER.fullmatch(word) else 0 for word in words.distinct]
        rounding = rounding_of(np.array(whole, object))
        return None if rounding is None else rounding[words.codes]

    def dates(self, name: str) -> NDArray[np.float64]:
        """Return ISO 8601 dates as days since 1970, or name the first cell that is none."""
        values = self.columns[name]
        if not isinstance(values, Words) and values.dtype.kind == "M":
            return np.asarray((values - np.datetime64(0, "s")) / np.timedelta64(1, "D"))
        words, days = self.text(name), []
        for word in words.distinct:
            try:
                days.append(cells.parse_date(word))
            except ValueError:
                place = self.describe(words.first_row(word), name)
                raise TableError(
                    f"{place} holds {word!r}, not a date written as YYYY-MM-DD"
                ) from None
        return np.array(days)[words.codes]

    def text(self, name: str) -> Words:
        """Return a column as text, in which a missing cell is empty."""
        return self.texts([name])[name]

    def texts(self, names: Sequence[str]) -> dict[str, Words]:
        """The same for several columns, with at most one more pass over the file."""
        found = {name: values for name in names if isinstance(values := self.columns[name], Words)}
        # As numbers, the codes 1.1 and 1.10 would be the same, and so would long identifiers.
        if others := [name for name in names if name not in found]:
            found.update(zip(others, self._written(others), strict=True))
        return {name: cells.categories(words) for name, words in found.items()}

    def describe(self, row: int, name: str) -> str:
        return f"{self.locate(row)}, column {name!r}"

    def _positions(self, names: Sequence[str]) -> list[int]:
        position_of = {name: position for position, name in enumerate(self.columns)}
        return [position_of[name] for name in names]

    def _parse_numbers(self, name: str, words: Words) -> NDArray[np.float64]:
        parsed = cells.parse_numbers(words.distinct, self.decimal)
        if parsed is not None:
            return parsed[words.codes]
        word = next(word for word in words.distinct if not cells.is_number(word, self.decimal))
        fault = (
            f"{self.describe(words.first_row(word), name)} holds {word!r}, which is not a number"
        )
        if self.decimal == "." and cells.is_number(word, ","):
            raise TableError(
                f"{fault}. Remove thousands separators or, for decimal commas, pass",
                ("decimal", ","),
            )
        raise TableError(
            f"{fault}. Write plain numbers, without units or thousands separators, "
            "and leave missing cells empty"
        )
