"""Transactions, the miner's input, from readings, data frames and files."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from os import PathLike
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._exports import Exportable
from .._validation import check_choice
from ..state import Stored
from ._files import frame_columns, read_intervals
from ._intervals import Floats, as_floats, check_intervals, from_columns, to_columns
from ._mining import mine
from ._patterns import Patterns
from ._readings import (
    PERIODS,
    as_readings,
    counts_the_rows,
    group_keys,
    holds_timestamps,
    time_columns,
)


class Transactions(Exportable, Stored):
    """Rows that give some attributes an interval each, such as a day's lowest and highest reading.

    `low` and `high` are (transactions, attributes), with NaN where an attribute is missing.

    >>> Transactions([15, 13, 15], [30, 31, 30], ["O3"]).mine(0.5)[0]
    [O3: [15, 30]]
    """

    period: str | None = None  # to which `from_readings` cut timestamps
    left_out: Mapping[str, str] = MappingProxyType({})

    def __init__(
        self, low: ArrayLike, high: ArrayLike, attributes: Iterable[str] | None = None
    ) -> None:
        self.low, self.high, self.attributes = check_intervals(
            low, high, attributes, allow_points=True
        )

    @classmethod
    def from_readings(
        cls,
        readings: Any,
        by: str | Iterable[str] | None = None,
        attributes: Iterable[str] | None = None,
        *,
        period: str | None = "day",
    ) -> Transactions:
        """One transaction for each value of the column `by`: its lowest and highest readings.

        Gaps are skipped. The transactions come in the order in which their first readings do.

        Args:
            readings: A data frame or a dict of columns.
            by: One column or several, such as `["site", "date"]`. None is the one column of
                timestamps, or else those named year, month and day.
            attributes: The columns to use. None is all that measure something; `left_out` then
                has the reason against each of the others.
            period: The timestamps in `by` count as one value if they are in the same "minute",
                "hour", "day", "week", "month" or "year". None keeps them all apart.
        """
        columns = frame_columns(readings)
        by = time_columns(columns) if by is None else _as_names(by)
        if not by:
            raise ValueError(
                "by must name the column that groups the readings; it may be left out only if "
                "a single column holds timestamps"
            )
        chosen = None if attributes is None else _as_names(attributes)
        for name in (*by, *(chosen or ())):
            if name not in columns:
                raise ValueError(f"readings has no column {name!r}; it has {list(columns)}")
        stamped = [name for name in by if period and holds_timestamps(columns[name])]
        if period not in ("day", None) and check_choice("period", period, PERIODS) and not stamped:
            raise ValueError(f"a period of one {period} needs timestamps, and {by} holds none")
        keys = [group_keys(columns[name], name, period if name in stamped else None) for name in by]

        found = {
            name: as_floats(columns[name], f"column {name!r}")
            if chosen
            else as_readings(columns[name], name)
            for name in ([name for name in columns if name not in by] if chosen is None else chosen)
        }
        values = {name: column for name, column in found.items() if not isinstance(column, str)}
        left_out = {name: reason for name, reason in found.items() if isinstance(reason, str)}
        if not values:
            raise ValueError(f"readings needs a column of numbers besides {by}")
        for name in (*by, *values):
            if (length := len(columns[name])) != len(keys[0]):
                raise ValueError(f"column {name!r} has {length} values for {len(keys[0])} readings")
        ends = _ends_by_group(keys, values)
        if chosen is None:
            left_out |= _uninformative(values, ends, first_column=next(iter(columns)))

        names = [name for name in values if name not in left_out]
        low, high = np.stack([ends[name] for name in names], axis=2)
        transactions = cls(low, high, names)
        transactions.period = period if stamped else None
        transactions.left_out = {name: left_out[name] for name in columns if name in left_out}
        return transactions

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


def _ends_by_group(keys: list[list[Any]], values: dict[str, Floats]) -> dict[str, Floats]:
    """For each column, a row of its groups' least values and one of their greatest."""
    groups: dict[Any, int] = {}
    numbered = [groups.setdefault(key, len(groups)) for key in zip(*keys, strict=True)]
    group_of = np.array(numbered, dtype=np.intp)
    ends = {name: np.full((2, len(groups)), np.nan) for name in values}
    for name, (low, high) in ends.items():
        np.fmin.at(low, group_of, values[name])
        np.fmax.at(high, group_of, values[name])
    return ends


def _uninformative(
    values: dict[str, Floats], ends: dict[str, Floats], first_column: str
) -> dict[str, str]:
    """The reasons that the numbers themselves give against columns, unless none would remain."""
    reasons = {
        name: "constant in each transaction"
        for name, (low, high) in ends.items()
        if not (low < high).any()
    }
    if first_column in values and counts_the_rows(values[first_column]):
        reasons[first_column] = "row numbers"
    return reasons if len(reasons) < len(values) else {}
