"""Recognize the columns that only label a row, such as names, identifiers and dates."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .._metrics.integers import is_wide
from .._metrics.naming import (
    FEWEST_NUMBERED_ROWS,
    FEWEST_UNIQUE,
    IDENTIFIER,
    IDENTIFIER_IF_UNIQUE,
    STEPPED,
    counts_by_one,
)
from .._table import Table, Words

ONE_WORD_REASONS = ("constant", "one word or empty")
_DATE = re.compile(r"(?!.+[ _.-]to[ _.-]date$)(.*[ _.-])?(date|datetime|timestamp)", re.IGNORECASE)
_PADDED_CODE = re.compile(r"0\d{3,}")
_OWN_OUTPUT = re.compile(r"(cluster|is_medoid|distance)(_\d+)?")
_SPREADSHEET_DAYS = 40_179, 47_849  # 2010 to 2030, as they are saved without their format
_MOST_CATEGORIES = 20  # beyond which text that seldom repeats is taken for names


def reasons_against_features(table: Table, names: Sequence[str]) -> dict[str, str]:
    """Return those of the columns that do not describe their rows, with the reasons."""
    return {name: reason for name in names if (reason := _reason(table, name))}


def is_row_names(table: Table, name: str) -> bool:
    header = table.heading.header or ["named"]
    is_unnamed = not header[0].strip() or header[0].lower() == "unnamed: 0"
    is_first = name == table.names[0] and len(table.names) > 1
    return name in table.heading.row_names or (is_first and is_unnamed)


def is_earlier_result(table: Table, name: str) -> bool:
    """Whether -o added the column: `cluster`, then `is_medoid` or `distance` or both."""
    if not _OWN_OUTPUT.fullmatch(name):
        return False
    stems = [match and match[1] for match in map(_OWN_OUTPUT.fullmatch, ["", *table.names, ""])]
    before, stem, after = stems[(at := table.names.index(name)) : at + 3]
    if stem == "distance":
        return before in ("cluster", "is_medoid")
    return "is_medoid" in stems or after == "distance"


def is_named_as_identifier(name: str) -> bool:
    return bool(IDENTIFIER.fullmatch(name))


def _reason(table: Table, name: str) -> str | None:
    kind, values = table.kind(name), table.columns[name]
    if kind == "empty":
        return "empty"
    if name in table.heading.nested:
        return "lists or records"
    if kind == "date" or _DATE.fullmatch(name):
        return "dates"
    if is_earlier_result(table, name):
        return "an earlier result"
    if is_row_names(table, name):
        return "row names"
    if _is_identifier(table, name):
        return "identifiers"
    if isinstance(values, Words) and kind == "text":
        return _reason_against_text(table.text(name))
    if any(map(_PADDED_CODE.fullmatch, table.first_cells[name])):
        return "identifiers"
    is_long = table.n_rows >= FEWEST_NUMBERED_ROWS and len(table.names) > 1
    if isinstance(values, Words) or not is_long or STEPPED.fullmatch(name):
        return None
    if counts_by_one(values):
        return "row numbers" if values[0] in (0, 1) else "steps of one"
    first, last = _SPREADSHEET_DAYS
    if (
        first < np.nanmin(values) < np.nanmax(values) < last
        and not (values > np.floor(values)).any()
    ):
        return "spreadsheet dates"
    return None


def _is_identifier(table: Table, name: str) -> bool:
    certain, values = is_named_as_identifier(name), table.columns[name]
    if name == "NO" or not (certain or IDENTIFIER_IF_UNIQUE.fullmatch(name)):  # nitric oxide
        return False
    if not isinstance(values, Words) and (values > np.floor(values)).any():
        return False  # a measurement, such as a price index
    if certain:
        return True
    if isinstance(values, Words) or is_wide(values):
        values = _filled_codes(table.text(name))
    values = values[~np.isnan(values)]
    is_telling = len(values) >= FEWEST_UNIQUE or (np.diff(values) > 0).all()
    return bool(is_telling) and len(np.unique(values)) == len(values)


def _filled_codes(words: Words) -> NDArray[np.intp]:
    is_filled: NDArray[np.bool_] = np.array(list(map(bool, words.distinct)))[words.codes]
    return words.codes[is_filled]


def _reason_against_text(words: Words) -> str | None:
    n_filled, n_distinct = len(_filled_codes(words)), sum(map(bool, words.distinct))
    if n_distinct == 1:
        return "constant" if n_filled == len(words.codes) else "one word or empty"
    if n_distinct == n_filled or n_distinct > max(_MOST_CATEGORIES, n_filled / 2):
        return "names"
    return None
