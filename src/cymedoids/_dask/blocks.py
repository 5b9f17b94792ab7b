"""One partition's data, and selections of rows from several. Nothing here knows of Dask."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cymedoids._validation import is_sparse

Indices = NDArray[np.intp]
Floats = NDArray[np.float64]

_ROW_NUMBER = re.compile(r"(\brow |\bat \[|\b(?:data|new|sample_weight)\[)(\d+)")


@contextmanager
def renumbered(row_of: Callable[[int], object]) -> Iterator[None]:
    """Make the usual errors, which count within what was read, name the row of the whole data."""
    try:
        yield
    except (ValueError, TypeError) as error:
        if type(error) in (ValueError, TypeError) and error.args:
            error.args = (_ROW_NUMBER.sub(lambda m: f"{m[1]}{row_of(int(m[2]))}", str(error), 1),)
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
    """The `size` rows with the smallest "key": in all, or for each "label"."""

    rows: Rows
    size: int
    by_label: bool = False

    @staticmethod
    def merge(parts: Sequence[Best]) -> Best:
        rows, size, by_label = join(*(p.rows for p in parts)), parts[0].size, parts[0].by_label
        groups = rows.facts["label"] if by_label else np.zeros_like(rows.ids)
        order = np.lexsort((rows.ids, rows.facts["key"], groups))
        ranks = np.arange(len(order)) - groups[order].searchsorted(groups[order])
        return Best(rows.take(order[ranks < size]), size, by_label)


def merge(*parts: Any) -> Any:
    """Combine the answers of partitions: add numbers, join rows, and keep the best of the best."""
    if isinstance(parts[0], tuple):
        return tuple(merge(*fields) for fields in zip(*parts, strict=True))
    if isinstance(parts[0], Best):
        return Best.merge(parts)
    return join(*parts) if isinstance(parts[0], Rows) else sum(parts)
