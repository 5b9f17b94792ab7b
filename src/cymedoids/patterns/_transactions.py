"""Transactions, the miner's input, from readings, data frames and files."""

from __future__ import annotations

from collections.abc import Iterable
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..state import Stored
from ._exports import Exportable
from ._files import read_intervals
from ._frames import frame_columns
from ._intervals import RowError, check_intervals, from_columns, stack_columns, to_columns
from ._mining import mine
from ._patterns import Patterns


class Transactions(Exportable, Stored):
    """Rows that give some attributes an interval each, such as a day's lowest and highest reading.

    `low` and `high` are (transactions, attributes), with NaN where an attribute is missing.

    >>> Transactions([15, 13, 15], [30, 31, 30], ["O3"]).mine(0.5)[0]
    [O3: [15, 30]]
    """

    def __init__(
        self, low: ArrayLike, high: ArrayLike, attributes: Iterable[str] | None = None
    ) -> None:
        self.low, self.high, self.attributes = check_intervals(
            low, high, attributes, allow_points=True
        )

    @classmethod
    def from_readings(
        cls, readings: Any, by: str | Iterable[str], attributes: Iterable[str] | None = None
    ) -> Transactions:
        """One transaction for each value of the column `by`: its lowest and highest readings.

        `readings` is a data frame or a dict of columns. `by` may be several columns, such as
        `["site", "date"]`. `attributes` names the columns to use, by default all others. Gaps are
        skipped. The transactions come in the order in which their first readings do.
        """
        columns = frame_columns(readings)
        by = _as_names(by)
        if not by:
            raise ValueError("by is empty; name the column that groups the readings")
        others = [name for name in columns if name not in by]
        names = others if attributes is None else _as_names(attributes)
        for name in (*by, *names):
            if name not in columns:
                raise ValueError(f"readings has no column {name!r}; it has {list(columns)}")
        if not names:
            raise ValueError(f"readings needs a column of numbers besides {by}")
        values = stack_columns(columns, names)
        groups: dict[Any, int] = {}
        keys = zip(*(_keys(columns[name], name, len(values)) for name in by), strict=True)
        group_of = np.array([groups.setdefault(key, len(groups)) for key in keys], dtype=np.intp)
        low, high = np.full((2, len(groups), len(names)), np.nan)
        np.fmin.at(low, group_of, values)
        np.fmax.at(high, group_of, values)
        return cls(low, high, names)

    @classmethod
    def from_frame(cls, frame: Any) -> Transactions:
        """Transactions from the `NAME_min`, `NAME_max` columns of a data frame or a dict."""
        return cls(*from_columns(frame_columns(frame)))

    @classmethod
    def from_csv(cls, path: str | PathLike[str], **options: Any) -> Transactions:
        """Transactions from a file, with the options of `Patterns.from_csv`."""
        return read_intervals(path, cls.from_frame, options)

    def to_dict(self) -> dict[str, NDArray[Any]]:
        """The columns `NAME_min`, `NAME_max` for each attribute."""
        return to_columns(self.attributes, self.low, self.high)

    def mine(self, min_support: float, **options: Any) -> Patterns:
        """The frequent patterns. The options are those of `cymedoids.mine`."""
        return mine(self.low, self.high, min_support, attributes=self.attributes, **options)

    def __len__(self) -> int:
        return len(self.low)

    def __repr__(self) -> str:
        return f"{len(self):,} transactions of {', '.join(self.attributes)}"


def _as_names(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _keys(column: ArrayLike, name: str, n_readings: int) -> list[Any]:
    # Among strings, NumPy would turn a NaN into the word "nan".
    keys: list[Any] = column if isinstance(column, list) else np.asarray(column).tolist()
    if len(keys) != n_readings:
        raise ValueError(f"column {name!r} has {len(keys)} values for {n_readings} readings")
    for key in dict.fromkeys(keys):
        # A missing key is None, or else, like NaN and pandas.NA, not equal to itself.
        if key is None or str(key == key) != "True" or key == "":
            row = next(row for row, other in enumerate(keys) if other is key)
            raise RowError(row, f"{name!r} is missing; fill it in or remove the row")
    return keys
