"""Decide which columns of a table describe its rows, and of what type each is."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

import numpy as np
from numpy.typing import NDArray

from .._table import Table, TableError, Words
from .._table.cells import normalize
from .left_out import reasons_against_features
from .terminal import list_names, list_reasons


@dataclass
class Features:
    """`values` holds numbers, days or the codes of categories, with NaN where missing."""

    values: dict[str, NDArray[np.float64]] = field(default_factory=dict)
    types: dict[str, str] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)  # with the reason

    @property
    def categories(self) -> list[str]:
        return [name for name, kind in self.types.items() if kind == "category"]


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
    named = {*ignored, *categorical}
    undecided = [] if chosen else [name for name in table.names if name not in named]
    reasons = reasons_against_features(table, undecided) | ignored
    for name in chosen or table.names:
        if name in reasons:
            features.left_out[name] = reasons[name]
        elif (kind := table.kind(name)) == "empty":
            if chosen:
                raise ValueError(f"--columns: column {name!r} of {table.source_name} is empty")
            features.left_out[name] = "empty"
        elif name in table.nested and name not in categorical:
            raise ValueError(
                f"--columns: column {name!r} of {table.source_name} holds lists or records; "
                "give each of their values a column of its own"
            )
        elif kind == "text" or name in categorical:
            features.types[name] = "category"
        else:
            features.types[name] = kind
    texts = table.texts(features.categories)
    for name, its_type in features.types.items():
        if name in texts:
            if name not in categorical and name not in table.levels:
                _refuse_two_spellings(table, name, texts[name])
            features.values[name] = _category_codes(texts[name], table.levels.get(name))
        else:
            features.values[name] = _measure(table, name, its_type)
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


def _expand(pattern: str, names: Sequence[str]) -> list[str]:
    return [name for name in names if fnmatchcase(name, pattern)]


def _category_codes(words: Words, levels: list[str] | None) -> NDArray[np.float64]:
    """Ordered categories get their positions in that order."""
    filled = [word for word in words.distinct if word]
    code_of = {word: code for code, word in enumerate(levels or filled)}
    # A column of ticks tells rows apart only if empty means "no".
    missing = len(code_of) if len(filled) == 1 else np.nan
    codes = [code_of[word] if word else missing for word in words.distinct]
    return np.array(codes, np.float64)[words.codes]


def _refuse_two_spellings(table: Table, name: str, words: Words) -> None:
    spellings: dict[str, str] = {}
    for word in filter(None, words.distinct):
        plain = " ".join(unicodedata.normalize("NFKC", word).casefold().rstrip(".").split())
        if spellings.setdefault(plain, word) != word:
            raise TableError(
                f"{table.describe(words.first_row(word), name)} holds {word!r}, and an earlier row "
                f"{spellings[plain]!r}. Spell them alike or, if they are different categories, "
                "pass",
                ("categorical", name),
            )


def _measure(table: Table, name: str, kind: str) -> NDArray[np.float64]:
    try:
        return table.dates(name) if kind == "date" else table.numbers(name)
    except TableError as error:
        if error.option:
            raise
        raise TableError(f"{error}; or pass the column to --ignore or --categorical") from None
