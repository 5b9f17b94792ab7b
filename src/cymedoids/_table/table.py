"""Named columns of numbers, dates or words."""

from __future__ import annotations

import copy
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._display import shorten
from . import cells
from .blocks import Block, Heading
from .cells import GAP_MARKS, MISSING, Kind
from .errors import TableError, check_size
from .words import WordGatherer, Words

_ROWS_AT_THE_TOP = 200
_CELLS_TO_JUDGE_BY = 5000
_FEWEST_COMPACT_DATES = 5  # one in 27 numbers of that size is a date by chance


class Table:
    """Columns of one length. A column is checked when it is asked for, not before.

    `columns` holds float64 with NaN, datetime64 with NaT, or `Words`. `positions` holds each row's
    number in the file, which differs where rows were left out.
    """

    def __init__(self, heading: Heading, blocks: Iterable[Block], missing: Sequence[str]) -> None:
        self.heading, self.source_name, self.names = heading, heading.source_name, heading.names
        self.missing = frozenset(map(str.strip, [missing] if isinstance(missing, str) else missing))
        self.gaps = GAP_MARKS | self.missing
        self._missing_numbers = [n[0] for m in self.missing if (n := cells.parse_number(m, "."))]
        self._assumed = defaultdict[str, dict[str, None]](dict)  # each remark's columns
        self._kinds: dict[str, Kind] = {}
        self.blocks: list[Block] = []
        self.columns = self._gather(blocks)
        self._lines = np.concatenate([block.lines for block in self.blocks])
        self.positions = np.arange(len(self._lines))
        self._whole: Table | None = None

    @property
    def n_rows(self) -> int:
        return len(self.positions)

    @property
    def whole(self) -> Table:
        """The table with the rows that were left out."""
        return self._whole or self

    @property
    def notes(self) -> list[str]:
        """What was assumed of the file, and of its numbers."""
        return self.heading.notes + [
            f"{remark} in {', '.join(names) if len(names) < 5 else f'{len(names):,} columns'}"
            for remark, names in self._assumed.items()
        ]

    @cached_property
    def first_cells(self) -> dict[str, list[str]]:
        """The top of each column as it was written, but stripped."""
        columns = self.blocks[0].written(range(len(self.names)), slice(_ROWS_AT_THE_TOP))
        return {n: list(map(str.strip, c)) for n, c in zip(self.names, columns, strict=True)}

    def take(self, rows: NDArray[np.intp]) -> Table:
        part = copy.copy(self)
        part.columns = {name: values.take(rows) for name, values in self.columns.items()}
        part.positions, part._kinds, part._whole = self.positions[rows], {}, self.whole
        return part

    def locate(self, row: int) -> str:
        """Name a row as the user can find it, such as "readings.csv, line 7"."""
        return self.heading.place(self._lines[self.positions[row]])

    def describe(self, row: int, name: str) -> str:
        return f"{self.locate(row)}, column {name!r}"

    def cells(self, rows: Iterable[int]) -> list[list[str]]:
        """Return the cells of a few rows as they were written."""
        starts = np.cumsum([0, *(len(block.lines) for block in self.blocks)])
        found = []
        for position in self.positions[list(rows)]:
            index = int(np.searchsorted(starts, position, "right")) - 1
            row = int(position - starts[index])
            columns = self.blocks[index].written(range(len(self.names)), slice(row, row + 1))
            found.append([column[0] for column in columns])
        return found

    def kind(self, name: str) -> Kind:
        """What the column holds. Stray words among numbers leave it a (faulty) number column."""
        if name not in self._kinds:
            self._kinds[name] = self._find_kind(name)
        return self._kinds[name]

    def numbers(self, name: str, *, may_be_infinite: bool = False) -> NDArray[np.float64]:
        """Return a column as float64 with NaN where missing, or name its first faulty cell."""
        values = self.columns[name]
        if isinstance(values, Words):
            values = self._joined([self._parse_numbers(name, values)])
        if values.dtype.kind == "M":
            raise TableError(f"{self.source_name}: column {name!r} holds dates, not numbers")
        if not may_be_infinite and np.isinf(values).any():
            cause = f"{self.describe(row := int(np.isinf(values).argmax()), name)} is infinite"
            raise TableError(f"{cause}. If that marks a gap, pass", ("missing", f"{values[row]}"))
        if self.heading.decimals.get(name) == "," and (values > np.floor(values)).any():
            self._assumed["the comma is a decimal mark"][name] = None
        return values

    def text(self, name: str) -> Words:
        """Return a column as text, in which a missing cell is empty."""
        return self.texts([name])[name]

    def texts(self, names: Sequence[str]) -> dict[str, Words]:
        """The same for several columns, with at most one more pass over the rows."""
        found = {name: values for name in names if isinstance(values := self.columns[name], Words)}
        # As numbers, the codes 1.1 and 1.10 would be the same, and so would long identifiers.
        others = self._gather_words([name for name in names if name not in found])
        found |= {name: column.words().take(self.positions) for name, column in others.items()}
        return {name: self._categories(found[name]) for name in names}

    def _gather(self, blocks: Iterable[Block]) -> dict[str, NDArray[Any] | Words]:
        """A column is numbers until a block shows otherwise."""
        numbers = defaultdict[str, list[NDArray[Any]]](list)
        words: dict[str, WordGatherer] = {}
        n_rows = 0
        for block in blocks:
            check_size(self.source_name, n_rows := n_rows + len(block.lines), len(self.names))
            texts = {}
            for name, column in zip(self.names, block.columns(), strict=True):
                if isinstance(column, np.ndarray):
                    is_date = column.dtype.kind == "M"
                    numbers[name].append(column if is_date else column.astype(float, copy=False))
                elif name in words or (plain := self._plain_numbers(name, column)) is None:
                    texts[name] = column
                else:
                    numbers[name].append(plain)
            words |= self._gather_words([name for name in texts if name not in words])
            for name, column in texts.items():
                words[name].add(column)
            self.blocks.append(block)
        if not self.blocks:
            raise TableError(f"{self.source_name} has no rows")
        return {
            name: words[name].words() if name in words else self._joined(numbers.pop(name))
            for name in self.names
        }

    def _plain_numbers(self, name: str, column: Sequence[str]) -> NDArray[np.float64] | None:
        """The quick way. None if any cell needs a closer look."""
        joined, decimal = "".join(column), self.heading.decimals.get(name, ".")
        # Python would read the code 2020_01 as a number.
        if "_" in joined or (decimal != "." and "." in joined) or name in self.heading.levels:
            return None
        if decimal == ",":
            column = [cell.replace(",", ".") for cell in column]
        with suppress(ValueError):
            return np.array(column, np.float64)
        with suppress(ValueError):
            values = np.array(["nan" if cell in self.gaps else cell for cell in column], float)
            self._note_gaps(name, column)
            return values
        return None

    def _note_gaps(self, name: str, column: Sequence[str]) -> None:
        for mark in sorted(self.gaps.intersection(column) - MISSING):
            self._assumed[f"{mark!r} is a gap"][name] = None

    def _gather_words(self, names: Sequence[str]) -> dict[str, WordGatherer]:
        gatherers = {name: WordGatherer() for name in names}
        if positions := [i for i, name in enumerate(self.names) if name in gatherers]:
            for block in self.blocks:
                for position, column in zip(positions, block.written(positions), strict=True):
                    gatherers[self.names[position]].add(column)
        return gatherers

    def _joined(self, parts: list[NDArray[Any]]) -> NDArray[Any]:
        """The parts of a column, without the numbers that the user has named as gaps."""
        values = np.concatenate(parts)
        if self._missing_numbers and values.dtype.kind == "f":
            values[np.isin(values, self._missing_numbers)] = np.nan
        return values

    def _categories(self, words: Words) -> Words:
        """Return missing cells as empty ones, and one spelling for cells that look the same."""
        missing = MISSING | {"?"}
        others = [word for word in words.distinct if word not in missing]
        if others and all(len(word) == 2 and word.isupper() for word in others):
            missing -= {"NA"}  # Namibia or North America, among other codes
        missing |= self.missing
        return words.respelt("" if w in missing else cells.normalize(w) for w in words.distinct)

    def _find_kind(self, name: str) -> Kind:
        values = self.columns[name]
        if not isinstance(values, Words):
            if np.isnan(values[0]) and np.isnan(values).all():
                return "empty"
            return "date" if values.dtype.kind == "M" or _are_compact_dates(values) else "number"
        is_filled = np.array([word not in self.gaps for word in values.distinct])
        codes = values.codes[is_filled[values.codes]]
        if len(codes) == 0:
            return "empty"
        sample = [values.distinct[code] for code in codes[:: len(codes) // _CELLS_TO_JUDGE_BY + 1]]
        return "text" if name in self.heading.levels else cells.kind_of_column(sample)

    def _parse_numbers(self, name: str, words: Words) -> NDArray[np.float64]:
        decimal = self.heading.decimals.get(name, ".")
        filled = [word for word in words.distinct if word not in self.gaps]
        values, unit = cells.parse_numbers(filled, decimal)
        if None in values:
            word = filled[values.index(None)]
            fault = f"{self.describe(words.first_row(word), name)} holds {shorten(word)!r}"
            if not cells.is_number(word):
                cause = f"{fault}, which is not a number. Correct it or, if it marks a gap, pass"
                raise TableError(cause, ("missing", shorten(word)))
            if cells.parse_number(word, decimal):
                others = f"are in {unit}" if unit else "have no unit"
                raise TableError(f"{fault}, but other cells {others}. Write the column in one unit")
            if decimal:
                raise TableError(f"{fault}, but the decimal mark is {decimal!r}. Correct the cell")
            cause = f"{fault}, whose mark may separate thousands. Name the decimal mark, as in"
            raise TableError(cause, ("decimal", "."))
        self._note_gaps(name, words.distinct)
        grouped = next(filter(re.compile(rf"\d[^\d{decimal or '.,'}eE]\d").search, filled), None)
        if example := grouped or (unit and next(word for word in filled if unit in word)):
            self._assumed[f"{example!r} is {values[filled.index(example)]:.15g}"][name] = None
        value_of = dict(zip(filled, values, strict=True))
        return np.array([value_of.get(word, np.nan) for word in words.distinct])[words.codes]


def _are_compact_dates(values: NDArray[np.float64]) -> bool:
    """Whether all are such as 20240131."""
    if not 1900_00_00 < np.nanmin(values) <= np.nanmax(values) < 2100_00_00:
        return False
    months, days = np.divmod(values[~np.isnan(values)] % 1_00_00, 100)
    are_dates = np.isin(months, range(1, 13)).all() and np.isin(days, range(1, 32)).all()
    return bool(are_dates) and len(days) >= _FEWEST_COMPACT_DATES
