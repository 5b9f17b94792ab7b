"""Numbers such as -999, which stand for a gap in many files."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from .._table import Table, TableError
from .._table.cells import is_number

_FEWEST_ROWS = 4
_SENTINELS = frozenset([-99, *(sign * (10**n - 1) for sign in (1, -1) for n in range(3, 10))])
_SENTINEL_DISTANCE = 3  # times the range of the other values


def refuse_sentinels(table: Table, names: Sequence[str]) -> None:
    """Stop at one that lies far out, unless the user has said which numbers mark gaps."""
    if any(not mark or is_number(mark) for mark in table.missing):
        return
    suspects: dict[str, str] = {}
    for name in names:
        values = table.numbers(name)
        for end in _SENTINELS.intersection([np.fmin.reduce(values), np.fmax.reduce(values)]):
            others = values[(values != end) & ~np.isnan(values)]
            if len(others) >= _FEWEST_ROWS and (
                end < 0 <= others.min()
                or np.abs(others - end).min() > _SENTINEL_DISTANCE * np.ptp(others)
            ):
                place = table.describe(int((values == end).argmax()), name)
                suspects.setdefault(f"{end:.0f}", f"{place} holds {end:.0f}")
    if suspects:
        raise TableError(
            f"{next(iter(suspects.values()))}, far from the other values, so it may mark a gap. "
            "If it is a real value, pass --missing '', and otherwise",
            ("missing", list(suspects)),
        )
