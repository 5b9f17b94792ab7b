"""One partition's data, and selections of rows from several. Nothing here knows of Dask."""

from __future__ import annotations

import sys
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from cymedoids._validation import is_sparse

Indices = NDArray[np.intp]
Floats = NDArray[np.float64]

Answer = TypeVar("Answer")


def naming_the_row(
    work: Callable[[Any], Answer], rows: Any, name_of: Callable[[int], object]
) -> Answer:
    """`work(rows)`. Its errors count within `rows`, so say which row of the whole data is meant."""
    try:
        return work(rows)
    except (ValueError, TypeError) as error:
        if type(error) not in (ValueError, TypeError):
            raise
        arguments = error.args

        def fails_alike(first: int, stop: int) -> bool:
            try:
                work(take(rows, np.arange(first, stop)))
            except (ValueError, TypeError) as other:
                return other.args == arguments
            return False

        n = rows.shape[0]
        row = bisect_left(range(1, n), True, key=lambda stop: fails_alike(0, stop))
        if n > 1 and not fails_alike(n - 1, n):  # or else all the rows are at fault
            context = f"row {name_of(row)} of the data, which is row {row} of a part of it"
            error.args = (f"{context}, is refused: {error}",)
        raise


def take(data: Any, positions: Indices) -> Any:
    if hasattr(data, "iloc"):
        return data.iloc[positions]
    return (data.tocsr() if is_sparse(data) else data)[positions]


def stack(parts: Sequence[Any]) -> Any:
    if hasattr(parts[0], "iloc"):
        return sys.modules["pandas"].concat(parts)
    if is_sparse(parts[0]):
        return sys.modules["scipy.sparse"].vstack(parts, format="csr")
    return (np.ma if any(hasattr(part, "mask") for part in parts) else np).concatenate(parts)


@dataclass
class Rows:
    """Rows as the user gave them, their numbers in the whole data, and some facts about each."""

    data: Any
    ids: Indices
    facts: dict[str, NDArray[Any]] = field(default_factory=dict)

    def take(self, positions: Indices) -> Rows:
        facts = {name: values[positions] for name, values in self.facts.items()}
        return Rows(take(self.data, positions), self.ids[positions], facts)

    def distinct(self) -> Rows:
        """Each row once, in ascending order."""
        return self.take(np.unique(self.ids, return_index=True)[1])

    def with_ids(self, ids: Indices | Sequence[int]) -> Rows:
        """Some rows of a distinct selection."""
        return self.take(self.ids.searchsorted(ids))


def join(*parts: Rows) -> Rows:
    """All their rows, with the facts that all of them have."""
    names = [name for name in parts[0].facts if all(name in part.facts for part in parts)]
    return Rows(
        stack([part.data for part in parts]),
        np.concatenate([part.ids for part in parts]),
        {name: np.concatenate([part.facts[name] for part in parts]) for name in names},
    )


@dataclass
class Best:
    """The `size` rows with the smallest "key"."""

    rows: Rows
    size: int

    @staticmethod
    def merge(parts: Sequence[Best]) -> Best:
        rows, size = join(*(part.rows for part in parts)), parts[0].size
        return Best(rows.take(np.lexsort((rows.ids, rows.facts["key"]))[:size]), size)


def merge(*parts: Any) -> Any:
    """Combine the answers of partitions: add numbers, join rows, and keep the best of the best."""
    if isinstance(parts[0], tuple):
        return tuple(merge(*fields) for fields in zip(*parts, strict=True))
    if isinstance(parts[0], Best):
        return Best.merge(parts)
    return join(*parts) if isinstance(parts[0], Rows) else sum(parts)
