"""Recognize the columns that only label a row, such as names, identifiers and dates."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from .._metrics.integers import is_wide
from .._table import Table, TableError, Words
from .._table.cells import present

_IDENTIFIER = re.compile(
    r"(?i:(.*[ _.-])?(id|uuid)|id[ _.-].*|index|idx|row[ _.]?(names?|number|num)"
    r"|zip([ _]?code)?|post(al)?[ _]?code|unnamed: \d+|__index_level_\d+__)|.*[a-z]I[Dd]"
)
# These also name votes, seats and lipids, so they identify a row only if no value repeats.
_IDENTIFIER_IF_UNIQUE = re.compile(r"(?i:(.*[ _.-])?(no\.?|nr\.?|#)|.+[ _.-]number|row|phone)|.+ID")
_DATE = re.compile(r"(?!.+[ _.-]to[ _.-]date$)(.*[ _.-])?(date|datetime|timestamp)", re.IGNORECASE)
_PART_OF_TIME = "year|month|week|weekday|day|hour|minute|second"
# What is measured in steps of one. A capital X is R's name for the row names that it saved.
_STEPPED = re.compile(
    rf"x|t|(?i:(.*[ _.-])?({_PART_OF_TIME}|age|time|depth|height|length|size|distance|dose"
    r"|temperature|wavelength)s?([ _.(-].*)?)"
)
_PADDED_CODE = re.compile(r"0\d{3,}")
_OWN_OUTPUT = re.compile(r"(cluster|is_medoid)(_\d+)?")
_FEWEST_NUMBERED_ROWS = 10  # in a shorter table, 1, 2, 3 may well be measurements
_MOST_CATEGORIES = 20  # beyond which text that seldom repeats is taken for names


def reasons_against_features(table: Table, names: Sequence[str]) -> dict[str, str]:
    """Return those of the columns that do not describe their rows, with the reasons."""
    return {name: reason for name in names if (reason := _reason(table, name))}


def reasons_against_readings(table: Table, names: Sequence[str]) -> dict[str, str]:
    """Return those of the columns that measure nothing, with the reasons."""
    reasons = reasons_against_features(table, names)
    for name in names:
        if re.fullmatch(_PART_OF_TIME, name, re.IGNORECASE):
            reasons.setdefault(name, "time")
        elif table.kind(name) == "text":
            reasons.setdefault(name, "categories")
    return {name: reasons[name] for name in names if name in reasons}


def _reason(table: Table, name: str) -> str | None:
    kind, values = table.kind(name), table.columns[name]
    if kind == "empty":
        return "empty"
    if name in table.nested:
        return "lists or records"
    if kind == "date" or _DATE.fullmatch(name):
        return "dates"
    if _OWN_OUTPUT.fullmatch(name) and "is_medoid" in table.columns:
        return "an earlier result"
    is_first = name == next(iter(table.columns)) and len(table.columns) > 1
    if name in table.row_names or (is_first and table.header and not table.header[0].strip()):
        return "row names"
    if _is_identifier(table, name):
        return "identifiers"
    if isinstance(values, Words) and kind == "text":
        return _reason_against_text(values)
    if any(map(_PADDED_CODE.fullmatch, table.first_cells[name])):
        return "identifiers"
    return "row numbers" if is_first and _numbers_the_rows(table, name) else None


def _is_identifier(table: Table, name: str) -> bool:
    certain, values = _IDENTIFIER.fullmatch(name), table.columns[name]
    if name == "NO" or not (certain or _IDENTIFIER_IF_UNIQUE.fullmatch(name)):  # nitric oxide
        return False
    if not isinstance(values, Words) and (values > np.floor(values)).any():
        return False  # a measurement, such as a price index
    if certain:
        return True
    if isinstance(values, Words) or is_wide(values):
        values = present(table.text(name))
    values = values[~np.isnan(values)]
    return len(np.unique(values)) == len(values)


def _reason_against_text(words: Words) -> str | None:
    codes = present(words)
    distinct = np.count_nonzero(np.bincount(codes))
    if distinct == 1:
        return "constant" if len(codes) == len(words.codes) else "one word or empty"
    if distinct == len(codes) or distinct > max(_MOST_CATEGORIES, len(codes) / 2):
        return "names"
    return None


def _numbers_the_rows(table: Table, name: str) -> bool:
    """Raises where the column could as well be a measurement."""
    values = table.columns[name]
    if isinstance(values, Words) or table.n_rows < _FEWEST_NUMBERED_ROWS:
        return False
    if _STEPPED.fullmatch(name) or not (np.diff(values) == 1).all():
        return False
    if values[0] not in (0, 1):
        raise TableError(
            f"{table.source_name}: column {name!r} counts up by one from {values[0]:.15g}, so it "
            "may number the rows or measure something. Remove it, or choose with --columns"
        )
    return True
