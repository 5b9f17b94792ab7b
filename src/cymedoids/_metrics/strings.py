"""Strings under a scorer of RapidFuzz: "levenshtein", or any that is passed as the function."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cymedoids._core.runtime.call import Call
from cymedoids._core.source.callables import python_distances
from cymedoids._core.source.handle import Distances
from cymedoids._core.source.scorers import can_call, scorer_distances
from cymedoids._extras import require
from cymedoids._metrics.base import Metric
from cymedoids._metrics.columns import is_missing, read_column
from cymedoids._metrics.frames import column_names, is_table, read_columns, select_columns
from cymedoids._validation import check_shape

LEVENSHTEIN = "distance.Levenshtein.distance"


def is_scorer(function: object) -> bool:
    """A function that wraps a scorer may have copied its attributes, but is not the original."""
    is_original = getattr(function, "_RF_OriginalScorer", None) is function
    return is_original and function.__module__.startswith("rapidfuzz.")


def only_column(data: Any, argument: str) -> list[Any]:
    """The cells of a list, a series, or a table or an array with one column. Gaps are None."""
    if is_table(data):
        columns = list(read_columns(data, argument).values())
    elif hasattr(data, "__array__"):
        is_column = np.ndim(data) == 2 and np.shape(data)[1] == 1
        if np.ndim(data) == 2 and not is_column:
            return list(np.asarray(data).tolist())  # sequences of one length
        columns = [read_column(data[:, 0] if is_column else data)]
    elif isinstance(data, Iterable) and not isinstance(data, str | bytes | set | frozenset):
        return list(data)
    else:
        raise TypeError(f"{argument} must be a list of strings, not {data!r:.60}")
    if len(columns) != 1 or columns[0].values.ndim != 1:
        raise ValueError(f"{argument} must be one column of strings, but it has {len(columns)}")
    values, missing, *_ = columns[0]
    return list(np.where(missing, np.array(None), values.astype(object)).tolist())


class StringMetric(Metric):
    """Rows are strings. Other sequences, such as lists of words, go to the scorer from Python."""

    parameter_names = ("weights", "processor")
    names: list[Any] | None = None  # of a table's one column

    def __init__(self, scorer: str | Callable[..., float], **keywords: Any) -> None:
        self.path = LEVENSHTEIN  # unlike a function, it can be saved
        if callable(scorer):
            self.path = f"{scorer.__module__.removeprefix('rapidfuzz.')}.{scorer.__name__}"
        self.name = self.path.removeprefix("distance.") if callable(scorer) else scorer
        self.processor = keywords.pop("processor", None)
        keywords.pop("symmetric", None)  # the scorer knows
        self.keywords = keywords
        if self.scorer("same", "same", **keywords) != 0:
            raise ValueError(
                f"{self.name} is a similarity; pass a scorer from rapidfuzz.distance that is named "
                "distance or normalized_distance"
            )

    @property
    def scorer(self) -> Any:
        module, _, name = f"rapidfuzz.{self.path}".rpartition(".")
        scorer = getattr(require(module, extra="strings", purpose=f"The metric {self.name}"), name)
        if not is_scorer(scorer):
            raise ValueError(f"rapidfuzz.{self.path} is not a scorer")
        return scorer

    def read(self, data: Any, argument: str) -> list[Any]:
        if is_table(data):
            if isinstance(data, Mapping) and any(isinstance(v, str) for v in data.values()):
                data = {name: [cell] for name, cell in data.items()}  # one row
            self.names = self.names or column_names(data)
            data = select_columns(data, self.names, argument)
        rows = only_column(data, argument)
        check_shape(argument, (len(rows), 1))
        if set(map(type, rows)) != {str}:
            rows = [_as_sequence(row, f"{argument}[{i}]") for i, row in enumerate(rows)]
        return rows if self.processor is None else list(map(self.processor, rows))

    def take(self, rows: list[Any], indices: NDArray[np.intp]) -> list[Any]:
        return [rows[index] for index in indices]

    def distances(self, points: Any, candidates: Any | None, n_threads: int) -> Distances:
        capsule = getattr(self.scorer, "_RF_Scorer", None)
        are_strings = {*map(type, points), *map(type, candidates or ())} == {str}
        # A cutoff is an argument of each call, which only the Python function takes.
        if not (can_call(capsule) and are_strings) or any("score_" in key for key in self.keywords):
            function = partial(self.scorer, **self.keywords)
            return python_distances(Call(1), function, points, candidates, False)
        is_levenshtein = self.path == LEVENSHTEIN and not self.keywords
        return scorer_distances(capsule, self.keywords, points, candidates, is_levenshtein)


def _as_sequence(row: Any, place: str) -> Any:
    if isinstance(row, str):
        return str(row)  # NumPy's strings are a subclass
    if isinstance(row, bytes):
        return row.decode("latin-1")  # a character for each byte
    if isinstance(row, list | tuple | np.ndarray):
        return row
    if is_missing(row):
        raise ValueError(f"{place} is missing; drop such rows, or make them empty strings")
    raise TypeError(f"{place} must be a string, not {row!r:.60}")
