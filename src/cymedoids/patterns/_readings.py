"""Tables of single readings: which columns measure something, and which rows belong together."""

from __future__ import annotations

import re
from collections.abc import Mapping
from datetime import date
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._intervals import Floats, RowError, as_floats

PERIODS = ("minute", "hour", "day", "week", "month", "year")

_TIMESTAMP = re.compile(
    r"\s*(?P<date>(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)"
    r"|\d\d?[-/. ](\d\d?|[A-Za-z]{3})[-/. ](\d{4}|\d\d(?=,?[ T])))"
    r"(,?[ T]+(?P<hour>\d\d?):(?P<minute>\d\d).*)?\s*"
)
_PART_OF_TIME = re.compile(
    r"year|month|week|weekday|day|hour|minute|second|time|(.*[ _.-])?(date|datetime|timestamp)",
    re.IGNORECASE,
)
# "NO" is nitric oxide.
_IDENTIFIER = re.compile(r"(?i:(.*[ _.-])?(id|uuid)|index|row[ _.]?names?|unnamed: \d+)|[Nn]o\.?")
_FEWEST_NUMBERED_ROWS = 10  # in a shorter table, 1, 2, 3 may well be readings


def time_columns(columns: Mapping[str, Any]) -> list[str]:
    """The one column of timestamps, or else those that are named year, month and day."""
    stamped = [name for name, column in columns.items() if holds_timestamps(column)]
    if len(stamped) == 1:
        return stamped
    parts = [name for name in columns if name.lower() in ("year", "month", "day")]
    return parts if len(parts) == 3 and not stamped else []


def holds_timestamps(column: Any) -> bool:
    first = next((cell for cell in column if not _is_missing(cell)), None)
    if isinstance(first, str):
        return _TIMESTAMP.fullmatch(first) is not None
    return isinstance(first, date | np.datetime64)


def group_keys(column: Any, name: str, period: str | None) -> list[Any]:
    """A key for each reading. With a `period`, the column holds timestamps, which are cut to it."""
    keys: list[Any]
    if isinstance(column, list):  # among strings, NumPy would turn a NaN into the word "nan"
        keys = column
    elif period and np.asarray(column).dtype.kind == "M":
        keys = np.asarray(column).astype("datetime64[m]").tolist()
    else:
        keys = np.asarray(column).tolist()
    cut = dict.fromkeys(keys)
    for key in cut:
        try:
            if _is_missing(key):
                raise ValueError("is missing; fill it in or remove the row")
            cut[key] = _period_of(str(key), period) if period else key
        except ValueError as error:
            row = next(row for row, other in enumerate(keys) if other is key)
            raise RowError(row, f"{name!r} {error}") from None
    return [cut[key] for key in keys]


def _is_missing(cell: Any) -> bool:
    """NaN, NaT and pandas.NA are not equal to themselves."""
    return cell is None or str(cell == cell) != "True" or (isinstance(cell, str) and not cell)


def _period_of(timestamp: str, period: str) -> object:
    """By the clock as it is written, so that a day is the local one."""
    parts = _TIMESTAMP.fullmatch(timestamp)
    # Whether 01/02/2024 is in January does not matter to a day, but does to other periods.
    if parts and not parts["year"] and period == "day":
        return parts["date"]
    has_half_days = timestamp.upper().endswith(("AM", "PM")) and period in ("hour", "minute")
    if not parts or not parts["year"] or has_half_days:
        raise ValueError(f"holds {timestamp!r}; write timestamps such as 2024-01-31 18:00")
    day = _calendar_day(*parts.group("year", "month", "day"))
    if period == "week":
        return day.isocalendar()[:2]
    fields = day.year, day.month, day.day, int(parts["hour"] or 0), int(parts["minute"] or 0)
    return fields[: ("year", "month", "day", "hour", "minute").index(period) + 1]


@lru_cache(maxsize=1024)
def _calendar_day(year: str, month: str, day: str) -> date:
    try:
        return date(int(year), int(month), int(day))
    except ValueError:
        raise ValueError(f"holds {year}-{month}-{day}, which is not a date") from None


def reason_in_name(name: str) -> str | None:
    """Why a column of this name measures nothing."""
    if _PART_OF_TIME.fullmatch(name):
        return "time"
    return "identifiers" if _IDENTIFIER.fullmatch(name) else None


def as_readings(column: Any, name: str) -> Floats | str:
    """A column's numbers, or the reason that it measures nothing."""
    if reason := reason_in_name(name):
        return reason
    first = next((cell for cell in column if not _is_missing(cell)), None)
    if first is None:
        return "empty"
    if holds_timestamps(column) or np.asarray(first).dtype.kind == "m":
        return "time"
    if isinstance(first, bool | np.bool_):
        return "categories"
    try:
        return as_floats(column, f"column {name!r}")
    except ValueError:
        cells = [cell for cell in column if not _is_missing(cell)]
        if 2 * sum(map(_is_number, cells)) > len(cells):
            raise  # a stray word among numbers
        return "categories"


def _is_number(cell: Any) -> bool:
    try:
        float(cell)
    except (TypeError, ValueError):
        return False
    return True


def counts_the_rows(values: Floats) -> bool:
    """Whether whole numbers rise in equal steps, as row numbers and clocks do."""
    steps: NDArray[np.float64] = np.diff(values)
    if len(values) < _FEWEST_NUMBERED_ROWS or steps[0] < 1:
        return False
    return bool((steps == steps[0]).all()) and values[0] % 1 == 0
