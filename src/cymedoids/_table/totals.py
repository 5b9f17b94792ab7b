"""A row of totals, which is no row of data."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from .errors import TableError
from .table import Table
from .words import Words

_TOTAL = re.compile(r"((grand |sub)?totals?|sum|summe|gesamt|all)\b.*", re.IGNORECASE)
_FEWEST_ROWS = 4
_FEWEST_ROWS_WITHOUT_LABEL = 11


def without_totals(table: Table) -> Table:
    """A first or last row that adds up the others would become a cluster of its own."""
    for row in (0, table.n_rows - 1):
        labels = [values[row] for values in table.columns.values() if isinstance(values, Words)]
        is_labelled = any(map(_TOTAL.fullmatch, labels)) and any(_sums(table, row))
        is_long = table.n_rows >= _FEWEST_ROWS_WITHOUT_LABEL
        if is_labelled or (is_long and all(_sums(table, row)) and sum(_sums(table, row)) > 1):
            table.heading.notes.append(f"left out {table.locate(row)}, a total of the other rows")
            return table.take(np.delete(np.arange(table.n_rows), row))
    return table


def _sums(table: Table, row: int) -> Iterator[bool]:
    """Yield, for each number in the row, whether it is the sum of the rest of its column."""
    for name in table.names:
        with suppress(TableError):
            if table.kind(name) == "number" and not np.isnan((values := table.numbers(name))[row]):
                shares = np.nan_to_num(values / table.n_rows)  # whose sum cannot overflow
                is_sum = np.isclose(shares.sum() - shares[row], shares[row], rtol=1e-3, atol=0)
                yield bool(is_sum and np.count_nonzero(shares) >= _FEWEST_ROWS)
