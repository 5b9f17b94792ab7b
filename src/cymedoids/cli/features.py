"""Decide which columns of a table describe its rows, and hand them over with their types."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._metrics.integers import is_wide
from .._table import Table, TableError, Words
from .._table.cells import is_number, normalize
from .left_out import ONE_WORD_REASONS, is_named_as_identifier, reasons_against_features
from .terminal import list_names, list_reasons


@dataclass
class Features:
    """`values` holds numbers or days with NaN, masked booleans, or text with None."""

    values: dict[str, NDArray[Any]] = field(default_factory=dict)
    types: dict[str, str] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)  # with the reason
    respelt: dict[str, dict[str, str]] = field(
        default_factory=dict
    )  # each column's rarer spellings
    notes: list[str] = field(default_factory=list)

    def of_type(self, kind: str) -> list[str]:
        return [name for name, its_kind in self.types.items() if its_kind == kind]

    def gaps(self, name: str) -> NDArray[np.bool_]:
        return gaps_in(self.values[name])


def gaps_in(values: NDArray[Any]) -> NDArray[np.bool_]:
    if values.dtype == object:
        return np.asarray(values == None)  # noqa: E711
    return np.ma.getmaskarray(values) if values.dtype == bool else np.isnan(values)


def find_columns(table: Table, written: Sequence[str], option: str) -> list[str]:
    """Resolve names, comma-separated lists of names and wildcards, in any letter case."""
    found: list[str] = []
    for item in map(normalize, written):
        is_one = item.casefold() in map(str.casefold, table.names)
        for name in [item] if is_one else map(str.strip, item.split(",")):
            if not (matches := _matching(name, table.names)):
                raise ValueError(
                    f"{option}: {table.source_name} has no column {name!r}. "
                    f"Its columns are {list_names(table.names)}"
                )
            found += matches
    return list(dict.fromkeys(found))


def find_column(table: Table, written: str, option: str) -> str:
    name, *others = find_columns(table, [written], option)
    if others:
        raise ValueError(f"{option} takes one column, not {written!r}")
    return name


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
        elif name in table.heading.nested and name not in categorical:
            raise ValueError(
                f"--columns: column {name!r} of {table.source_name} holds lists or records; "
                "give each of their values a column of its own"
            )
        else:
            features.types[name] = "category" if kind == "text" or name in categorical else kind
    texts = table.texts(features.of_type("category"))
    for name, its_type in features.types.items():
        if name not in texts:
            features.values[name] = measure(table, name, its_type)
        elif name in categorical or name in table.heading.levels:
            features.values[name] = _categories(texts[name])
        else:
            features.values[name] = _categories(_merge_spellings(texts[name], name, features))
            _note_words_among_numbers(texts[name], name, features.notes)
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


def holds_aligned_text(table: Table, chosen: Sequence[str], ignored: dict[str, str]) -> bool:
    """Whether the one column to compare has strings of one length, such as aligned DNA."""
    names = chosen or [name for name in table.names if not is_named_as_identifier(name)]
    names = [name for name in names if name not in ignored]
    if len(names) != 1 or table.kind(names[0]) != "text":
        return False
    return len({len(word) for word in table.text(names[0]).distinct if word}) == 1


def choose_texts(
    table: Table, chosen: Sequence[str], ignored: dict[str, str], needs_one: bool
) -> Features:
    """Take columns as written: one of strings, or the steps of sequences of states."""
    names = [name for name in chosen or table.names if name not in ignored]
    reasons = {} if chosen else reasons_against_features(table, names)
    if needs_one and not chosen:
        reasons = {name: "no text" for name in names if table.kind(name) != "text"}
        if len(names) - len(reasons) > 1:
            reasons |= {name: "identifiers" for name in names if is_named_as_identifier(name)}
    # A step at which all sequences agree is a step too.
    left_out = ignored | {n: r for n, r in reasons.items() if r not in ONE_WORD_REASONS}
    names = [name for name in names if name not in left_out]
    if not names or (needs_one and len(names) > 1):
        wanted = "the one column of strings" if needs_one else "the columns of states"
        raise ValueError(f"name {wanted} with --columns; there are {list_names(table.names)}")
    values = {name: words.to_array() for name, words in table.texts(names).items()}
    return Features(values, dict.fromkeys(names, "text"), left_out)


def _matching(pattern: str, names: Sequence[str]) -> list[str]:
    if pattern in names:
        return [pattern]
    alike = [name for name in names if name.casefold() == pattern.casefold()]
    return alike or [name for name in names if fnmatchcase(name.casefold(), pattern.casefold())]


def _categories(words: Words) -> NDArray[Any]:
    filled = {word.lower() for word in words.distinct if word}
    if filled == {"true", "false"}:
        are_true = np.array([word.lower() == "true" for word in words.distinct])
        are_empty = np.array([not word for word in words.distinct])
        return np.ma.masked_array(are_true[words.codes], are_empty[words.codes])
    if len(filled) == 1:  # a column of ticks tells rows apart only if empty means "no"
        return np.array(words.distinct, object)[words.codes]
    return words.to_array()


def plain_spelling(word: str) -> str:
    """Without the differences of letter case, spaces and a last point."""
    return " ".join(unicodedata.normalize("NFKC", word).casefold().split()).rstrip(".") or word


def _merge_spellings(words: Words, name: str, features: Features) -> Words:
    """Cells with one plain spelling get their commonest one."""
    plain = {word: plain_spelling(word) for word in words.distinct}
    if len(set(plain.values()) - {""}) == 1:
        return words  # the spelling is all that the column says, as in the genotypes AA, Aa and aa
    usual: dict[str, str] = {}
    for code in np.argsort(-np.bincount(words.codes), kind="stable"):
        usual.setdefault(plain[words.distinct[code]], words.distinct[code])
    if respelt := {word: usual[key] for word, key in plain.items() if usual[key] != word}:
        features.respelt[name] = respelt
        merged = [f"{word!r} as {other!r}" for word, other in respelt.items()]
        features.notes.append(
            f"{name} has two spellings: read {list_names(merged)} (see --categorical)"
        )
    return words.respelt(usual[key] for key in plain.values())


def _note_words_among_numbers(words: Words, name: str, notes: list[str]) -> None:
    others = [word for word in words.distinct if word and not is_number(word)]
    if others and 2 * len(others) < len(words.distinct) - ("" in words.distinct):
        notes.append(f"{name} is categories, since it holds {others[0]!r} among its numbers")


def _days(table: Table, name: str) -> NDArray[np.float64]:
    """Days since 1970. Other orders than ISO 8601's are ambiguous, and refused."""
    values = table.columns[name]
    if not isinstance(values, Words) and values.dtype.kind == "M":
        return np.asarray((values - np.datetime64(0, "s")) / np.timedelta64(1, "D"))
    words = table.text(name)
    days = np.full(len(words.distinct), np.nan)
    for code, word in enumerate(words.distinct):
        if word in table.gaps:
            continue
        spelt = word[:10].replace("/", "-") + word[10:] + "-01" * (len(word) == len("2020-01"))
        try:
            moment = datetime.fromisoformat(spelt)
        except ValueError:
            place = table.describe(words.first_row(word), name)
            raise TableError(f"{place} holds {word!r}; write dates as YYYY-MM-DD") from None
        days[code] = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() / 86400
    return days[words.codes]


def moments(days: NDArray[np.float64]) -> NDArray[np.datetime64]:
    return np.round(days * 86400e6).astype("M8[us]")


def _exact_numbers(table: Table, name: str) -> NDArray[Any]:
    """Floats, or Python's integers and None where float64 would round the column."""
    if is_wide(values := table.numbers(name)):
        words = table.text(name)
        with suppress(ValueError):
            integers = [int(word) if word else None for word in words.distinct]
            return np.array(integers, object)[words.codes]
    return values


def measure(table: Table, name: str, kind: str) -> NDArray[Any]:
    try:
        return _days(table, name) if kind == "date" else _exact_numbers(table, name)
    except TableError as error:
        if error.option:
            raise
        raise TableError(f"{error}, or pass the column to --ignore or --categorical") from None
