"""Gower's types of column. Each learns its scale once, and turns cells into numbers."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from cymedoids._metrics.columns import is_number
from cymedoids._metrics.gower_cells import Cells
from cymedoids._metrics.integers import Floats, origin_of
from cymedoids.state import Stored

INTERVAL, NOMINAL, ASYMMETRIC = range(3)  # GowerColumn in _core/simd/table.pxd
_AMOUNT_OR_DATE = re.compile(
    r"-?[$€£¥] ?-?[\d,.]+|-?[\d,.]+ ?[%$€£]|-?\d{1,3}(,\d{3})+(\.\d+)?"
    r"|(\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{4})([T ]\d.*)?"
)


def _origin(samples: Sequence[Cells]) -> float:
    """Zero, unless the numbers have more digits than float64."""
    first = next((cells for cells in samples if len(cells.values)), None)
    if first is None or first.values.dtype.kind not in "iumM":
        return 0
    coarse, fine = first.coarse_and_fine
    return 0 if fine is None else origin_of(coarse)


class ColumnType(ABC, Stored):
    name: ClassVar[str]
    comparison: ClassVar[int] = INTERVAL

    @abstractmethod
    def learn(self, samples: Sequence[Cells]) -> None: ...

    @abstractmethod
    def encode(self, cells: Cells) -> Floats: ...


class Numeric(ColumnType):
    name = "numeric"
    origin = low = range = 0.0
    unit = ""

    def positions(self, cells: Cells) -> Floats:
        return cells.numbers(origin=self.origin)

    def learn(self, samples: Sequence[Cells]) -> None:
        self.origin = _origin(samples)
        filled = [cells for cells in samples if len(cells.values)]
        if filled:
            # Halves, so that the range of any finite numbers is finite.
            ends = [(p.min() / 2, p.max() / 2) for p in map(self.positions, filled)]
            self.low, self.range = float(np.min(ends)), float(np.ptp(ends))
            self.unit = filled[0].unit

    def encode(self, cells: Cells) -> Floats:
        halves = self.positions(cells) / 2
        if not self.range:
            return np.zeros(len(halves))
        if len(halves) and cells.unit != self.unit:
            raise cells.error(0, "but numbers, dates and durations cannot be compared")
        halves -= self.low
        halves /= self.range
        return halves


class Logarithmic(Numeric):
    name = "log"

    def positions(self, cells: Cells) -> Floats:
        numbers = cells.numbers()
        cells.require(numbers > 0, "but a 'log' column must be positive")
        return np.log(numbers)


class Ordinal(Numeric):
    """Positions among given levels."""

    name = "ordinal"

    def __init__(self, levels: Sequence[Any]) -> None:
        self.code_of = {level: code for code, level in enumerate(dict.fromkeys(levels))}

    def positions(self, cells: Cells) -> Floats:
        codes = cells.codes(self.code_of)
        cells.require(codes >= 0, f"which is not among its levels {list(self.code_of)!r:.200}")
        return codes


class Rank(ColumnType):
    """Positions among the distinct values. A new value falls between its neighbours."""

    name = "rank"

    def __init__(self, levels: Sequence[Any] | None) -> None:
        self.ordinal = None if levels is None else Ordinal(levels)

    def positions(self, cells: Cells) -> Floats:
        if self.ordinal:
            return self.ordinal.positions(cells)
        reason = "whose order is unknown; give the column's type as a list of levels"
        return cells.numbers(reason, self.origin)

    def learn(self, samples: Sequence[Cells]) -> None:
        self.origin = _origin(samples)
        self.distinct = np.unique(np.concatenate([self.positions(cells) for cells in samples]))

    def encode(self, cells: Cells) -> Floats:
        positions = self.positions(cells)
        if len(self.distinct) == 0:
            return np.zeros(len(positions))
        return np.interp(positions, self.distinct, np.linspace(0, 1, len(self.distinct)))


class Nominal(ColumnType):
    name = "nominal"
    comparison = NOMINAL

    def learn(self, samples: Sequence[Cells]) -> None:
        self.code_of: dict[Any, int] = {}
        for cells in samples:
            self.check_kind(cells)
            for value in cells.distinct:
                self.code_of.setdefault(value, len(self.code_of))

    def check_kind(self, cells: Cells) -> None:
        """The number 1 is not the text "1": every such cell would silently be a new category."""
        known = {isinstance(value, str) for value in self.code_of}
        met = {isinstance(value, str) for value in cells.distinct}
        if known and met and not known & met:
            example = next(iter(self.code_of))
            raise cells.error(0, f"but its categories are of another type, such as {example!r}")

    def encode(self, cells: Cells) -> Floats:
        self.check_kind(cells)
        return cells.codes(self.code_of)


class Asymmetric(ColumnType):
    name = "asymmetric"
    comparison = ASYMMETRIC

    def learn(self, samples: Sequence[Cells]) -> None:
        pass

    def encode(self, cells: Cells) -> Floats:
        reason = "but an 'asymmetric' column holds True and False, or 1 and 0"
        numbers = cells.numbers(reason)
        cells.require((numbers == 0) | (numbers == 1), reason)
        return numbers


TYPE_NAMES = ("numeric", "log", "ordinal", "rank", "nominal", "symmetric", "asymmetric")
DAISY_LETTERS = {
    "I": "numeric",
    "O": "ordinal",
    "T": "rank",
    "N": "nominal",
    "S": "symmetric",
    "A": "asymmetric",
}


def choose_type(cells: Cells, given: Any, all_text: bool) -> ColumnType:
    """The type that the user named, or levels that they listed, or else the dtype's."""
    if given is None:
        given = _type_of_dtype(cells, all_text)
    if isinstance(given, list | tuple | np.ndarray):
        return Ordinal(list(given))
    name = DAISY_LETTERS.get(given, given) if isinstance(given, str) else None
    if name not in TYPE_NAMES:
        raise ValueError(
            f"the type of column {cells.name!r} must be one of {', '.join(map(repr, TYPE_NAMES))} "
            f"or a list of ordered levels, not {given!r}"
        )
    levels = cells.column.levels
    if name == "ordinal" and levels is not None:
        return Ordinal(levels)
    if name in ("ordinal", "rank"):
        return Rank(levels)
    if name in ("nominal", "symmetric"):
        return Nominal()
    return Numeric() if name == "numeric" else Logarithmic() if name == "log" else Asymmetric()


def _type_of_dtype(cells: Cells, all_text: bool) -> str:
    if cells.column.categorical:
        return "nominal" if cells.column.levels is None else "ordinal"
    if cells.values.dtype.kind == "b":
        return "asymmetric"
    if cells.values.dtype.kind in "fiumM":
        return "numeric"
    if cells.values.dtype.kind == "c":
        raise TypeError(f"column {cells.name!r} of {cells.argument} holds complex numbers")
    _refuse_numbers_as_text(cells, all_text)
    return "nominal"


def _spells_a_quantity(text: str) -> bool:
    return is_number(text.replace(",", ".")) or _AMOUNT_OR_DATE.fullmatch(text) is not None


def _refuse_numbers_as_text(cells: Cells, all_text: bool) -> None:
    """Readers turn a column into text over one stray word or a decimal comma.

    Whole numbers alone, such as postal codes, are taken to be text on purpose, unless the whole
    table is text.
    """
    spelt = {
        value: (value.decode("latin-1") if isinstance(value, bytes) else str(value)).strip()
        for value in cells.distinct
    }
    numeric = {value: 1 for value, text in spelt.items() if _spells_a_quantity(text)}
    if not numeric:
        return
    is_numeric = cells.codes(numeric) > 0
    if 2 * is_numeric.sum() <= len(is_numeric):
        return
    way_out = f"or pass metric_params={{'types': {{{cells.name!r}: 'nominal'}}}}"
    cells.require(is_numeric, f"which is mostly numbers or dates; correct the cell, {way_out}")
    whole = {value: 1 for value, text in spelt.items() if text.isdigit()}
    if len(set(map(type, spelt))) > 1:  # numbers, and among them digits as text
        whole = {value: 1 for value in spelt if not isinstance(value, str | bytes)}
    cells.require(
        cells.codes(whole) > 0, f"a number or a date as text; convert the column, {way_out}"
    )
    is_code = any(len(text) > 1 and text.startswith("0") for text in spelt.values())
    if all_text and not is_code and len(spelt) > 2:  # two values differ alike under either type
        raise cells.error(
            0,
            "a number as text, in a table that is all text, as np.array makes of mixed rows. "
            f"Pass the rows themselves, or metric_params={{'types': {{{cells.name!r}: 'numeric'}}}}"
            "; for codes, 'nominal'",
        )
