"""Cells that parse without a fault, but are not the data that they seem to be."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from .cells import is_number
from .errors import TableError
from .table import Table
from .words import Words

_TOTAL = re.compile(r"((grand |sub)?totals?|sum|summe|gesamt|all)\b.*", re.IGNORECASE)
_AVERAGE = re.compile(r"(mean|average|avg|mittelwert)\b.*", re.IGNORECASE)
_FEWEST_ROWS = 4
_FEWEST_ROWS_WITHOUT_LABEL = 11
_SENTINELS = frozenset([-99, *(sign * (10**n - 1) for sign in (1, -1) for n in range(3, 10))])
_SENTINEL_DISTANCE = 3  # ranges of the other values


def without_totals(table: Table) -> Table:
    """A first or last row that sums up the others would become a cluster of its own."""
    for end in (0, -1, -1):  # a total may stand above an average
        if table.n_rows >= _FEWEST_ROWS and _is_total(table, row := end % table.n_rows):
            place = table.locate(row).removeprefix(f"{table.source_name}, ")
            table.heading.notes.append(f"left out {place}, a total of the other rows")
            table = table.take(np.delete(np.arange(table.n_rows), row))
    return table


def refuse_sentinels(table: Table, names: Sequence[str]) -> None:
    """A lone -999 is a gap in many files. It is a number if the user has named such marks."""
    if any(not mark or is_number(mark) for mark in table.missing):
        return
    suspects: dict[float, str] = {}
    for name in names:
        values = table.numbers(name)
        for end in _SENTINELS.intersection([np.fmin.reduce(values), np.fmax.reduce(values)]):
            others = values[(values != end) & ~np.isnan(values)]
            distance = np.abs(others - end).min(initial=np.inf)
            is_far = len(others) >= _FEWEST_ROWS and distance > _SENTINEL_DISTANCE * np.ptp(others)
            if is_far or (len(others) >= _FEWEST_ROWS and end < 0 <= others.min()):
                suspects.setdefault(end, table.describe(int((values == end).argmax()), name))
    if suspects:
        value, place = next(iter(suspects.items()))
        raise TableError(
            f"{place} holds {value:.0f}, far from the other values, so it may mark a gap. If it "
            "is a real value, pass --missing '', and otherwise",
            ("missing", [f"{value:.0f}" for value in suspects]),
        )


def _is_total(table: Table, row: int) -> bool:
    labels = [values[row] for values in table.columns.values() if isinstance(values, Words)]
    if any(map(_AVERAGE.fullmatch, labels)):
        return any(_is_near(cell, rest.mean(), 1e-2) for cell, rest in _split(table, row, True))
    if any(map(_TOTAL.fullmatch, labels)):
        return any(_is_sum(cell, rest) for cell, rest in _split(table, row, True))
    n_sums = 0
    for cell, rest in _split(table, row, False):
        if not _is_sum(cell, rest):
            return False
        n_sums += 1
    return n_sums > 1 and table.n_rows >= _FEWEST_ROWS_WITHOUT_LABEL


def _split(table: Table, row: int, with_words: bool) -> Iterator[tuple[float, NDArray[np.float64]]]:
    """Yield the row's value and the others' for each column of numbers."""
    for name, column in table.columns.items():
        if isinstance(column, Words) and not (with_words and table.kind(name) == "number"):
            continue
        with suppress(TableError):
            values = table.numbers(name)
            rest = np.delete(values, row)
            if not np.isnan(values[row]) and not np.isnan(rest).all():
                yield values[row], rest[~np.isnan(rest)]


def _is_sum(cell: float, rest: NDArray[np.float64]) -> bool:
    with np.errstate(over="ignore", invalid="ignore"):
        return _is_near(cell, rest.sum(), 1e-3) and int(np.count_nonzero(rest)) > 2


def _is_near(cell: float, expected: float, share: float) -> bool:
    return bool(abs(cell - expected) <= share * abs(cell))
