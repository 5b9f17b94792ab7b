"""A table of patterns."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Iterator, Mapping, Sequence
from os import PathLike
from typing import Any, NoReturn, SupportsIndex, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._display import ShownAsTable, TextTable, count
from .._exports import Exportable
from ..state import Stored
from ._files import frame_columns, read_intervals
from ._intervals import (
    Floats,
    Indices,
    RowError,
    as_floats,
    by_attribute_set,
    check_intervals,
    from_columns,
    to_columns,
)
from ._pattern import Pattern
from ._selection import select

PAGE_WIDTH = 100  # columns of a terminal


class Patterns(Exportable, ShownAsTable, Stored):
    """Interval patterns with their expected supports; checked, copied and read-only.

    `low` and `high` are (patterns, attributes), with NaN where a pattern lacks an attribute.
    An integer index gives a `Pattern`; a slice, a mask or a list of indices gives `Patterns`.
    After `mine`, `resolution` has the step to which each attribute was rounded, if any was, and
    `coarsened` says whether "auto" had to take coarser steps than its first choice.

    >>> Patterns([[0, 0]], [[60, 5]], [12.5], attributes=["O3", "SO2"])[0]
    [O3: [0, 60], SO2: [0, 5]]
    """

    _MOST_ROWS_SHOWN = 20
    resolution: dict[str, float] | None = None
    coarsened = False

    def __init__(
        self,
        low: ArrayLike,
        high: ArrayLike,
        support: ArrayLike,
        attributes: Iterable[str] | None = None,
    ) -> None:
        low, high, names = check_intervals(low, high, attributes, allow_points=False)
        _refuse_empty_patterns(low)
        self._hold(low, high, _check_support(support, len(low)), names)

    def _hold(
        self, low: Floats, high: Floats, support: Floats, attributes: tuple[str, ...]
    ) -> None:
        self.low, self.high, self.support = map(np.ascontiguousarray, (low, high, support))
        self.attributes = attributes
        for array in (self.low, self.high, self.support):
            array.flags.writeable = False

    @classmethod
    def _of_valid(
        cls, low: Floats, high: Floats, support: Floats, attributes: tuple[str, ...]
    ) -> Patterns:
        """Pickles of 0.1.0 call this by its name."""
        patterns = cls.__new__(cls)
        patterns._hold(low, high, support, attributes)
        return patterns

    def __setstate__(self, fields: dict[str, Any]) -> None:  # so that a copy is read-only too
        super().__setstate__(fields)
        self._hold(self.low, self.high, self.support, self.attributes)

    @classmethod
    def from_frame(cls, frame: Any) -> Patterns:
        """Patterns from the `NAME_min`, `NAME_max` and `support` columns of a table.

        It may be a pandas, Polars or PyArrow table, or a dict of columns.
        """
        columns = frame_columns(frame)
        low, high, attributes = from_columns(columns)
        supports = [name for name in columns if name.lower() == "support"]
        if not supports:
            raise ValueError(
                "there is no 'support' column; if the rows are transactions, "
                "read them with Transactions and mine them"
            )
        return cls(low, high, columns[supports[0]], attributes)

    @classmethod
    def from_csv(cls, path: str | PathLike[str], **options: Any) -> Patterns:
        """Patterns from a file with the columns of `from_frame`; an absent attribute is empty.

        The options are `delimiter`, `decimal`, `encoding` and `skip`, a number of lines.
        """
        return read_intervals(path, cls.from_frame, options)

    def to_dict(self) -> dict[str, NDArray[Any]]:
        """The columns `NAME_min`, `NAME_max` for each attribute, and `support`."""
        return to_columns(self.attributes, self.low, self.high) | {"support": self.support.copy()}

    @property
    def n_attributes(self) -> NDArray[np.intp]:
        """How many attributes each pattern has."""
        counts: NDArray[np.intp] = np.count_nonzero(~np.isnan(self.low), axis=1)
        return counts

    def _aligned(self, attributes: Sequence[str]) -> tuple[Floats, Floats]:
        """The low and high ends with a column for each of `attributes`."""
        low, high = np.full((2, len(self), len(attributes)), np.nan)
        own = {name: column for column, name in enumerate(self.attributes)}
        for column, name in enumerate(attributes):
            if name in own:
                low[:, column], high[:, column] = self.low[:, own[name]], self.high[:, own[name]]
        return low, high

    def is_maximal(self) -> NDArray[np.bool_]:
        """A mask of the patterns that have no superset among the others.

        A superset has each of a pattern's attributes, with an interval that covers it, and is
        not the same pattern. Costs at most patterns × maximal patterns comparisons.
        """
        # Ranks, unlike lengths, add up exactly, so a superset always sorts before its subsets.
        ranks = np.searchsorted(np.unique([self.low, self.high]), [self.low, self.high])
        largest_first = np.argsort((ranks[0] - ranks[1]).sum(axis=1), kind="stable")
        maximal = np.zeros(len(self), dtype=np.bool_)
        # Whatever has a superset has a maximal one, so only those need to be compared.
        maximal[select(self.low, self.high, largest_first, by_twins=False)] = True
        return maximal

    def maximal(self) -> Patterns:
        """The patterns that `is_maximal` marks, in their present order."""
        return self[self.is_maximal()]

    def __len__(self) -> int:
        return len(self.support)

    def __array__(self, *_: object, **__: object) -> NoReturn:
        raise TypeError("Patterns are not rows of features; pass metric='pattern'")

    def __iter__(self) -> Iterator[Pattern]:
        return (self[row] for row in range(len(self)))

    @overload
    def __getitem__(self, rows: slice | Sequence[int] | NDArray[Any]) -> Patterns: ...  # type: ignore[overload-overlap]
    @overload
    def __getitem__(self, rows: SupportsIndex) -> Pattern: ...
    def __getitem__(self, rows: Any) -> Pattern | Patterns:
        if not isinstance(rows, slice):
            if isinstance(rows, tuple | str) or np.ndim(rows) > 1:
                raise TypeError(
                    f"index patterns by a row number, a slice, a mask or a list, not by {rows!r}"
                )
            if np.ndim(rows) == 0:
                row = operator.index(rows)
                support = float(self.support[row])
                return Pattern(self.low[row], self.high[row], support, self.attributes)
        some = self._of_valid(self.low[rows], self.high[rows], self.support[rows], self.attributes)
        some.resolution, some.coarsened = self.resolution, self.coarsened
        return some

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Patterns):
            return NotImplemented
        return (
            self.attributes == other.attributes
            and np.array_equal(self.low, other.low, equal_nan=True)
            and np.array_equal(self.high, other.high, equal_nan=True)
            and np.array_equal(self.support, other.support)
        )

    def _table(self) -> TextTable:
        title = f"{count(len(self), 'pattern')} of {', '.join(self.attributes)}"
        return TextTable(
            title=". ".join([title, *describe_rounding(self)]),
            wrap_at=PAGE_WIDTH,
            header=["row", "support", "pattern"],
            left_aligned=[2],
            n_rows=len(self),
            row=lambda row: [str(row), f"{self.support[row]:.7g}", str(self[row])],
        )


def describe_rounding(patterns: Patterns) -> list[str]:
    """A sentence about the resolution, if there is one."""
    if not patterns.resolution:
        return []
    steps = ", ".join(f"{name}={step:g}" for name, step in patterns.resolution.items())
    reason = " (coarsened, since finer steps gave too many patterns or none)"
    return [f"Rounded outward to steps of {steps}{reason if patterns.coarsened else ''}"]


def without_twins(patterns: Patterns) -> Indices:
    """The rows that remain when each pattern, from the strongest down, removes its twins.

    Twins have the same attributes, and each of their intervals overlap by 80% of the union.
    """
    remaining = []
    for columns, rows in by_attribute_set(patterns.low):
        low, high = (ends[rows].take(columns, axis=1) for ends in (patterns.low, patterns.high))
        strongest_first = np.argsort(-patterns.support[rows], kind="stable")
        remaining.append(rows[select(low, high, strongest_first, by_twins=True)])
    return np.sort(np.concatenate(remaining))


def as_patterns(data: Any, argument: str) -> Patterns:
    """`Patterns` from themselves, one or a list of their rows, or a table with their columns."""
    rows = [data] if isinstance(data, Pattern) else data
    if isinstance(rows, list) and rows and all(isinstance(row, Pattern) for row in rows):
        if any(row.attributes != rows[0].attributes for row in rows):
            raise ValueError(f"{argument} mixes rows of Patterns that have different attributes")
        low, high, support = zip(*((row.low, row.high, row.support) for row in rows), strict=True)
        return Patterns(low, high, support, rows[0].attributes)
    if isinstance(data, Mapping) or hasattr(data, "columns"):
        data = Patterns.from_frame(data)
    if not isinstance(data, Patterns):
        raise TypeError(
            f"{argument} must be Patterns, not {type(data).__name__}; "
            "make them with mine(...) or Patterns(low, high, support)"
        )
    if len(data) == 0:
        raise ValueError(f"{argument} has no rows; give at least one pattern")
    return data


def _refuse_empty_patterns(low: Floats) -> None:
    empty = np.isnan(low).all(axis=1)
    if empty.any():
        raise RowError(
            int(empty.argmax()),
            "an empty pattern; give it an interval on at least one attribute, or remove it",
        )


def _check_support(support: ArrayLike, n_patterns: int) -> Floats:
    support = as_floats(support, "support")
    if support.shape != (n_patterns,):
        raise ValueError(
            f"support must have one value for each of {n_patterns} patterns, "
            f"got shape {support.shape}"
        )
    faulty = ~(np.isfinite(support) & (support > 0))
    if faulty.any():
        row = int(faulty.argmax())
        raise RowError(row, f"support must be positive and finite, got {support[row]:g}")
    return support
