"""Tables of intervals, which transactions and patterns both are: checks, columns and text."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

_END = re.compile(r"(.*)([ _.-])(min|max)", re.IGNORECASE | re.DOTALL)


class RowError(ValueError):
    """A fault in one row, which the reader of a file can restate with the row's line."""

    def __init__(self, row: int, cause: str) -> None:
        super().__init__(int(row), cause)
        self.row, self.cause = int(row), cause

    def __str__(self) -> str:
        return f"row {self.row} (counted from 0): {self.cause}"


def as_floats(values: ArrayLike, name: str) -> Floats:
    """A float64 copy, with NaN for what is masked or `None`."""
    try:
        dtype = np.asarray(values).dtype
        if dtype.kind in "cmM":  # NumPy would turn these into numbers without a word
            raise TypeError(f"it holds {dtype}")
        floats = np.array(values, dtype=np.float64, order="C")
    except (TypeError, ValueError) as error:
        _refuse_words(values, name)
        raise ValueError(f"{name} must hold real numbers, with NaN for a gap: {error}") from None
    if hasattr(values, "mask") and isinstance(values, np.ma.MaskedArray):
        floats[np.ma.getmaskarray(values)] = np.nan
    return floats


def _refuse_words(values: ArrayLike, name: str) -> None:
    for position, cell in np.ndenumerate(np.asarray(values, dtype=object)):
        if position and isinstance(cell, str):
            try:
                float(cell)
            except ValueError:
                cause = f"{name} must hold real numbers, with NaN for a gap, not {cell!r}"
                raise RowError(position[0], cause) from None


def check_attributes(attributes: Iterable[str] | None, count: int) -> tuple[str, ...]:
    if attributes is None:
        return tuple(f"A{number + 1}" for number in range(count))
    names = (attributes,) if isinstance(attributes, str) else tuple(map(str, attributes))
    if len(names) != count:
        raise ValueError(f"attributes has {len(names)} names for {count} columns; give one each")
    if len(set(names)) < count:
        repeated = next(name for name in names if names.count(name) > 1)
        raise ValueError(f"attributes names {repeated!r} twice; give each column its own name")
    return names


def check_intervals(
    low: ArrayLike, high: ArrayLike, attributes: Iterable[str] | None, *, allow_points: bool
) -> tuple[Floats, Floats, tuple[str, ...]]:
    """Checked (rows, attributes) copies of the two ends, and the attributes' names."""
    shared_names = _shared_names(low, high)
    attributes = shared_names if attributes is None else attributes
    low, high = as_floats(low, "low"), as_floats(high, "high")
    if low.shape != high.shape or low.ndim not in (1, 2):
        raise ValueError(
            "low and high must have the same shape, (rows, attributes); "
            f"got {low.shape} and {high.shape}"
        )
    if low.ndim == 1:
        low, high = low[:, None], high[:, None]
    if low.shape[1] == 0:
        raise ValueError("low and high have no columns; give at least one attribute")
    names = check_attributes(attributes, low.shape[1])
    with np.errstate(over="ignore", invalid="ignore"):
        unbounded = np.isinf(low) | np.isinf(high) | np.isinf(high - low)
        vanishing = (low < high) & (high - low < 1e-290)  # the miner divides by lengths
    faults = [
        (np.isnan(low) != np.isnan(high), "has one end missing; give both ends or neither"),
        (unbounded, "is infinite; give finite ends"),
        (vanishing, "is too short to compute with; use a smaller unit"),
        (low > high, "has its low end above its high end; exchange them"),
    ]
    if not allow_points:
        faults.append((low == high, "has no length, so it can have no support; widen it"))
    for faulty, cause in faults:
        if faulty.any():
            row, column = np.argwhere(faulty)[0]
            ends = format_interval(low[row, column], high[row, column])
            raise RowError(row, f"{names[column]} = {ends} {cause}")
    return low, high, names


def _shared_names(low: object, high: object) -> list[str] | None:
    """The column names of two data frames, such as a `groupby`'s minima and maxima, if equal."""
    first, second = (
        list(getattr(ends, "column_names", getattr(ends, "columns", ()))) for ends in (low, high)
    )
    if first != second and set(first) == set(second):
        raise ValueError(f"low has the columns {first} and high {second}; put them in one order")
    named = first == second and all(isinstance(name, str) for name in first)
    return first if first and named else None


def by_attribute_set(low: Floats) -> Iterator[tuple[tuple[int, ...], Indices]]:
    """Each set of columns that some rows have, with those rows in ascending order."""
    has = np.packbits(~np.isnan(low), axis=1)
    order = np.lexsort(has.T)
    changes = np.flatnonzero(np.diff(has[order], axis=0).any(axis=1)) + 1
    for rows in filter(len, np.split(order, changes)):
        yield tuple(np.flatnonzero(~np.isnan(low[rows[0]])).tolist()), rows


def format_interval(low: float, high: float) -> str:
    return f"[{low + 0:.15g}, {high + 0:.15g}]"  # adding zero drops the sign of -0.0


def format_pattern(attributes: Iterable[str], low: Floats, high: Floats) -> str:
    """One row as `[O3: [0, 60], SO2: [0, 5]]`."""
    parts = (
        f"{name}: {format_interval(start, end)}"
        for name, start, end in zip(attributes, low, high, strict=True)
        if not np.isnan(start)
    )
    return f"[{', '.join(parts)}]"


def to_columns(attributes: Iterable[str], low: Floats, high: Floats) -> dict[str, NDArray[Any]]:
    return {
        f"{name}_{suffix}": ends[:, column].copy()
        for column, name in enumerate(attributes)
        for suffix, ends in (("min", low), ("max", high))
    }


def interval_columns(columns: Iterable[str]) -> dict[str, str]:
    """The columns that hold ends or supports, each with its name as `to_dict` spells it.

    Case does not matter, and a whole pair may also be spelt like "PM min" and "PM max".
    """
    ends = {column: _END.fullmatch(column) for column in columns}
    plain = {column: f"{end[1]}_{end[3].lower()}" for column, end in ends.items() if end}
    written = set(plain.values())
    found = {}
    for column, end in ends.items():
        if column.lower() == "support":
            found[column] = "support"
        elif end and (end[2] == "_" or {f"{end[1]}_min", f"{end[1]}_max"} <= written):
            found[column] = plain[column]
    return found


def from_columns(columns: Mapping[str, ArrayLike]) -> tuple[Floats, Floats, list[str]]:
    """Low ends, high ends and attribute names; columns that are not part of a pair are left."""
    column_of: dict[str, str] = {}
    for column, plain in interval_columns(columns).items():
        if column_of.setdefault(plain, column) != column:
            raise ValueError(f"there are two columns for {plain!r}; remove or rename one")
    names = list(
        dict.fromkeys(plain.rpartition("_")[0] for plain in column_of if plain != "support")
    )
    if not names:
        raise ValueError(
            f"found no NAME_min, NAME_max pair of columns among {list(columns)}; "
            "name each attribute's two ends that way"
        )

    def ends(plain: str) -> Floats:
        if plain not in column_of:
            raise ValueError(f"column {plain!r} is missing; each attribute needs both ends")
        return as_floats(columns[column_of[plain]], f"column {column_of[plain]!r}")

    low, high = (
        np.column_stack([ends(f"{name}_{end}") for name in names]) for end in ("min", "max")
    )
    return low, high, names
