"""Read a table's columns as a saved model knows them, whatever their cells look like now."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Hashable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import Clustering
from .._core.source.declarations import DECLARATIONS
from .._metrics.gower import GowerMetric
from .._metrics.gower_types import Asymmetric, ColumnType, Nominal
from .._metrics.matrices import MatrixMetric
from .._table import Table, TableError, Words
from .._table.cells import normalize, parse_number
from .features import choose_features, gaps_in, measure, moments, plain_spelling
from .sentinels import refuse_sentinels
from .terminal import list_names

_SEPARATORS = re.compile(r"(?<!\d)[ _.-]|[ _.-](?!\d)")  # but not the point of pm2.5
_TRUTH = {"true": True, "yes": True, "false": False, "no": False}


class NewRows:
    """`unseen` counts, by column, the rows with each category that the fit did not have."""

    def __init__(self, model: Clustering, first: Table) -> None:
        self.metric = model._metric
        self.declared = DECLARATIONS[self.metric.name]
        if self.declared.reader == "patterns":
            raise ValueError("a model of patterns predicts only in Python")
        self.types = self.metric.types if isinstance(self.metric, GowerMetric) else {}
        self.dates = (model.reading or {}).get("dates", [])
        self.columns = _find_columns(model, first)
        self.unseen: dict[str, Counter[str]] = defaultdict(Counter)

    def read(self, table: Table) -> tuple[Any, NDArray[np.bool_]]:
        """What `predict` takes, and a mask of the rows in it: the others lack too many values."""
        values = {key: self._column(table, key, name) for key, name in self.columns.items()}
        gaps = np.array(list(map(gaps_in, values.values())))
        allows_gaps = self.declared.gaps or self.declared.reader in ("series", "states")
        is_usable = ~np.asarray(gaps.all(axis=0) if allows_gaps else gaps.any(axis=0))
        data = {key: column[is_usable] for key, column in values.items()}
        if isinstance(self.metric, MatrixMetric):
            return np.column_stack(list(data.values())), is_usable
        if isinstance(self.metric, GowerMetric) and not self.metric.by_name:
            data = {key: data.get(key, np.zeros(is_usable.sum())) for key in self.metric.names}
        return data, is_usable

    def _column(self, table: Table, key: Hashable, name: str) -> NDArray[Any]:
        if isinstance(self.metric, MatrixMetric):
            return table.numbers(name, may_be_infinite=True)
        kind = self.types.get(key)
        if kind is not None and (known := _categories_of(kind)) is not None:
            return self._categories(table, name, known, is_open=isinstance(kind, Nominal))
        if self.declared.reader in ("states", "strings") or getattr(self.metric, "alphabet", None):
            return table.text(name).to_array()
        if getattr(kind, "unit", "") == "M":
            return moments(measure(table, name, "date"))
        if getattr(kind, "unit", "") == "m":
            return (table.numbers(name) * 1e6).astype("m8[us]")
        if key in self.dates:
            return measure(table, name, "date")
        words = table.columns[name]
        if isinstance(words, Words) and any(word.lower() in _TRUTH for word in words.distinct):
            return self._categories(table, name, [0, 1], is_open=False)
        refuse_sentinels(table, [name])
        return measure(table, name, "number")

    def _categories(self, table: Table, name: str, known: list[Any], is_open: bool) -> NDArray[Any]:
        """Each cell as the category that it spells. An unseen one differs from all known ones."""
        words, decimal = table.text(name), table.heading.decimals.get(name, ".")
        exact = {normalize(str(category).strip()): category for category in known}
        alike = {plain_spelling(spelling): category for spelling, category in exact.items()}
        numbers = {each: each for each in known if isinstance(each, int | float)}
        unlike_all = "\0" if all(isinstance(each, str) for each in known) else np.inf
        found: list[Any] = []
        for word, n_rows in zip(words.distinct, np.bincount(words.codes).tolist(), strict=True):
            number = _TRUTH.get(word.lower(), (parse_number(word, decimal) or [None])[0])
            if word in exact or not word:
                found.append(exact.get(word))
            elif number in numbers or plain_spelling(word) in alike:
                found.append(numbers[number] if number in numbers else alike[plain_spelling(word)])
            elif is_open:
                self.unseen[name][word] += n_rows
                found.append(unlike_all)
            else:
                raise TableError(
                    f"{table.describe(words.first_row(word), name)} holds {word!r:.60}, but the "
                    f"model knows only {list_names(list(exact))}"
                )
        return np.fromiter(found, object, len(found))[words.codes]


def _categories_of(kind: ColumnType) -> list[Any] | None:
    if isinstance(kind, Asymmetric):
        return [False, True]
    code_of = getattr(getattr(kind, "ordinal", kind), "code_of", None)
    return None if code_of is None else list(code_of)


def _plain_name(name: str) -> str:
    return _SEPARATORS.sub("", name).casefold()


def _find_columns(model: Clustering, table: Table) -> dict[Hashable, str]:
    """The table's column for each of the model's. A model without names takes them in order."""
    metric = model._metric
    names = getattr(metric, "names", None) or (model.reading or {}).get("columns")
    used = list(metric.types) if isinstance(metric, GowerMetric) else names
    if isinstance(metric, MatrixMetric) and names:
        used = [names[medoid] for medoid in model.medoids]
    spelt = {key: normalize(str(key).strip()) for key in used or ()}
    present, wanted = set(table.names), set(spelt.values())
    others = defaultdict(list)
    for name in present - wanted:
        others[_plain_name(name)].append(name)
    found: dict[Hashable, str | None] = {}
    for key, name in spelt.items():
        alike = [name] if name in present else others.pop(_plain_name(name), [])
        found[key] = alike[0] if len(alike) == 1 else None
    has_names = bool(names) and not all(isinstance(name, int) for name in names or ())
    is_headless = not table.heading.header and table.heading.delimiter
    if absent := [spelt[key] for key in found if not found[key]]:
        if has_names and not (is_headless and len(table.names) == len(names or ())):
            raise ValueError(
                f"{table.source_name} lacks columns that the model needs: {list_names(absent)}. "
                f"Its columns are {list_names(table.names)}"
            )
    elif has_names:
        return {key: str(name) for key, name in found.items()}

    expected = len(names or ()) or getattr(metric, "n_features", getattr(metric, "n_candidates", 0))
    columns = table.names
    if len(columns) != expected:
        columns = list(choose_features(table, [], {}, []).values)
    if expected and len(columns) != expected and not isinstance(metric, MatrixMetric):
        raise ValueError(
            f"the model has {expected} columns without names, but {table.source_name} offers "
            f"{len(columns)}: {list_names(columns)}"
        )
    by_position = dict(zip(names or range(len(columns)), columns, strict=False))
    return {key: by_position[key] for key in used or by_position if key in by_position}
