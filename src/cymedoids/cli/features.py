"""Decide which columns of a table describe its rows, and of what type each is."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._table import Table, TableError
from .._table.cells import MISSING, normalize
from .terminal import list_names, list_reasons

_IDENTIFIER = re.compile(
    r"(?i:(.*[ _.-])?(id|uuid)|id[ _.-].*|index|idx|row[ _.]?(names?|number|num)"
    r"|zip([ _]?code)?|post(al)?[ _]?code|unnamed: \d+|__index_level_\d+__)|.*[a-z]I[Dd]"
)
# These also name votes, seats and lipids, so they identify a row only if no value repeats.
_IDENTIFIER_IF_UNIQUE = re.compile(r"(?i:(.*[ _.-])?(no\.?|nr\.?|#)|.+[ _.-]number|row|phone)|.+ID")
_DATE = re.compile(r"(?!.+[ _.-]to[ _.-]date$)(.*[ _.-])?(date|datetime|timestamp)", re.IGNORECASE)
_PART_OF_TIME = re.compile(r"year|month|week|weekday|day|hour|minute|second", re.IGNORECASE)
_PADDED_CODE = re.compile(r"0\d{3,}")
_OWN_OUTPUT = re.compile(r"(cluster|is_medoid)(_\d+)?")
_FEWEST_NUMBERED_ROWS = 10  # in a shorter table, 1, 2, 3 may well be measurements
_MOST_CATEGORIES = 20  # beyond which text that seldom repeats is taken for names


@dataclass
class Features:
    """`values` holds float64 for numbers and dates, and `str` objects for categories."""

    values: dict[str, NDArray[Any]] = field(default_factory=dict)
    types: dict[str, str] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)  # with the reason


def find_columns(table: Table, written: Sequence[str], option: str) -> list[str]:
    """Resolve names, comma-separated lists of names and wildcards."""
    found: list[str] = []
    for item in map(normalize, written):
        for name in [item] if item in table.columns else map(str.strip, item.split(",")):
            matches = [name] if name in table.columns else _expand(name, table.names)
            if not matches:
                raise ValueError(
                    f"{option}: {table.source_name} has no column {name!r}. "
                    f"Its columns are {list_names(table.names)}"
                )
            found += matches
    return list(dict.fromkeys(found))


def choose_features(
    table: Table, chosen: Sequence[str], ignored: dict[str, str], categorical: Sequence[str]
) -> Features:
    """Take the `chosen` columns or, if there are none, all but those that only label a row."""
    features = Features()
    written = _first_cells(table)
    for name in chosen or table.names:
        kind = table.kind(name)
        if kind == "empty" and chosen:
            raise ValueError(f"--columns: column {name!r} of {table.source_name} is empty")
        reason = ignored.get(name) or ("empty" if kind == "empty" else None)
        if not (reason or chosen or name in categorical):
            reason = _reason_to_leave_out(table, name, kind, written[name])
        if reason:
            features.left_out[name] = reason
        elif name in table.nested and name not in categorical:
            raise ValueError(
                f"--columns: column {name!r} of {table.source_name} holds lists or records; "
                "give each of their values a column of its own"
            )
        elif kind == "text" or name in categorical:
            as_written = name in categorical or name in table.levels
            features.values[name] = _categories(table, name, as_written)
            features.types[name] = "category"
        else:
            features.values[name], features.types[name] = _measure(table, name, kind), kind
    for name in categorical:
        if name not in features.values:
            features.left_out.setdefault(name, "not in --columns")
    if not features.values:
        raise ValueError(
            f"{table.source_name} has no column to cluster by. "
            f"Left out: {list_reasons(features.left_out)}. "
            "Name the columns with --columns, or the separator with --delimiter"
        )
    return features


def columns_besides_readings(table: Table, by: Sequence[str]) -> dict[str, str]:
    """Return the columns, other than `by`, that measure nothing, with the reasons."""
    left_out = {}
    for name, written in _first_cells(table).items():
        kind = table.kind(name)
        reason = "empty" if kind == "empty" else _reason_to_leave_out(table, name, kind, written)
        if not reason and _PART_OF_TIME.fullmatch(name):
            reason = "time"
        if name not in by and (reason or kind == "text"):
            left_out[name] = reason or "categories"
    return left_out


def _first_cells(table: Table) -> dict[str, Sequence[str]]:
    rows = table.cells(range(min(table.n_rows, 50)))
    return dict(zip(table.names, zip(*rows, strict=True), strict=True))


def _expand(pattern: str, names: Sequence[str]) -> list[str]:
    return [name for name in names if fnmatchcase(name, pattern)]


def _categories(table: Table, name: str, as_written: bool) -> NDArray[np.object_]:
    values = table.text(name)
    words = [word for word in dict.fromkeys(values.tolist()) if word is not None]
    if len(words) == 1:  # a column of ticks tells rows apart only if empty means "no"
        return np.where(values == words[0], words[0], f"not {words[0]}").astype(object)
    spellings: dict[str, str] = {}
    for word in [] if as_written else words:
        plain = " ".join(unicodedata.normalize("NFKC", word).casefold().rstrip(".").split())
        if spellings.setdefault(plain, word) != word:
            place = table.describe(int((values == word).argmax()), name)
            raise TableError(
                f"{place} holds {word!r}, and an earlier row {spellings[plain]!r}. Spell them "
                "alike or, if they are different categories, pass",
                ("categorical", name),
            )
    return values


def _measure(table: Table, name: str, kind: str) -> NDArray[np.float64]:
    try:
        return table.dates(name) if kind == "date" else table.numbers(name)
    except TableError as error:
        if error.option:
            raise
        raise TableError(f"{error}; or pass the column to --ignore or --categorical") from None


def _reason_to_leave_out(table: Table, name: str, kind: str, written: Sequence[str]) -> str | None:
    if name in table.nested:
        return "lists or records"
    if kind == "date" or _DATE.fullmatch(name):
        return "dates"
    if _OWN_OUTPUT.fullmatch(name) and "is_medoid" in table.columns:
        return "an earlier result"
    is_first = name == table.names[0] and len(table.names) > 1
    if name in table.row_names or (is_first and table.header and not table.header[0].strip()):
        return "row names"
    if _is_identifier(name, table.columns[name]):
        return "identifiers"
    if kind == "text":
        return _reason_to_leave_out_text(table.columns[name])
    if any(_PADDED_CODE.fullmatch(cell.strip()) for cell in written):
        return "identifiers"
    values = table.columns[name]
    could_count = is_first and name != "x" and table.n_rows >= _FEWEST_NUMBERED_ROWS
    if could_count and values.dtype == np.float64 and (values[1:] == values[:-1] + 1).all():
        return "row numbers"
    return None


def _is_identifier(name: str, values: NDArray[Any]) -> bool:
    certain = _IDENTIFIER.fullmatch(name)
    if name == "NO" or not (certain or _IDENTIFIER_IF_UNIQUE.fullmatch(name)):  # nitric oxide
        return False
    if values.dtype == np.float64 and (values > np.floor(values)).any():
        return False  # a measurement, such as a price index
    present = _present(values)
    return bool(certain) or len(set(present)) == len(present)


def _present(values: NDArray[Any]) -> list[Any]:
    return [c for c in values.tolist() if c is not None and c == c and c not in MISSING]


def _reason_to_leave_out_text(values: NDArray[np.object_]) -> str | None:
    present = _present(values)
    distinct = len(set(present))
    if distinct == 1:
        return "constant" if len(present) == len(values) else "one word or empty"
    if distinct == len(present) or distinct > max(_MOST_CATEGORIES, len(present) / 2):
        return "names"
    return None
