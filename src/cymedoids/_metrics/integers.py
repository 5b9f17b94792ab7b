"""Integers beyond 2**53, such as nanosecond timestamps, which float64 would round.

They travel as their rounded values and a `Rounding`. Where only differences count, a column is
measured from its value nearest zero, which keeps them. Other metrics refuse what they would round.
"""

from __future__ import annotations

from collections.abc import Callable
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cymedoids._core.source.declarations import DECLARATIONS

Floats = NDArray[np.float64]
Rounding = Floats  # for each integer, what must be added to its float64

_EXACT_BELOW = 2.0**53
_LOW_BITS = 2**11 - 1  # without which 64 bits fit into 53


def is_wide(numbers: NDArray[Any]) -> bool:
    """Whether integers of this size could be rounded. NaN is passed over."""
    return numbers.size > 0 and bool(
        np.fmax.reduce(numbers, None) >= _EXACT_BELOW
        or np.fmin.reduce(numbers, None) <= -_EXACT_BELOW
    )


def could_be_wide(dtype: Any) -> bool:
    return not isinstance(dtype, np.dtype) or (dtype.kind in "iuO" and dtype.itemsize >= 8)


def rounding_of(cells: NDArray[Any]) -> Rounding | None:
    """None unless some of the cells are wide integers."""
    if cells.dtype == object:
        whole = [int(cell) if isinstance(cell, Integral) else 0 for cell in cells.flat]
        if max(map(abs, whole), default=0) < _EXACT_BELOW:
            return None
        return np.array([cell - int(float(cell)) for cell in whole], float).reshape(cells.shape)
    if not (could_be_wide(cells.dtype) and is_wide(cells)):
        return None
    low = cells & _LOW_BITS
    return np.asarray(((cells - low).astype(np.float64) - cells.astype(np.float64)) + low)


def roundings_of(data: Any, rows: NDArray[Any]) -> dict[int, Rounding]:
    """By column, for an array or for lists that were read as `rows`. Floats are not looked at."""
    if not (could_be_wide(getattr(data, "dtype", None)) and is_wide(rows)):
        return {}
    cells = np.asarray(data, object if isinstance(data, list | tuple) else None)
    found = map(rounding_of, cells.reshape(len(rows), -1).T)
    return {column: rounding for column, rounding in enumerate(found) if rounding is not None}


def origin_of(rounded: Floats) -> float:
    """The value nearest zero: measured from there, no value grows."""
    return float(np.clip(0, np.nanmin(rounded), np.nanmax(rounded)))


def from_origin(rounded: Floats, rounding: Rounding | float, origin: float) -> Floats:
    return (rounded - origin) + rounding


def name_cell(argument: str, column: object, row: int) -> str:
    return f"row {row}, column {column!r} of {argument}"


def refuse_rounding(rounding: Rounding | None, metric: str, place: Callable[[int], str]) -> None:
    """`place` names a row's cell."""
    if metric in DECLARATIONS and DECLARATIONS[metric].presence:  # it asks only what is zero
        return
    if rounding is not None and rounding.any():
        raise ValueError(
            f"{place(int(np.nonzero(rounding)[0][0]))} holds an integer beyond 2**53, which "
            "this metric would round; subtract an offset or use a coarser unit"
        )


def keep_differences(
    rounded: Floats, rounding: Rounding, origin: float, metric: str, place: Callable[[int], str]
) -> Floats:
    """A column for `metric` in which different integers stay different, or else an error."""
    if metric not in DECLARATIONS or not DECLARATIONS[metric].differences:
        refuse_rounding(rounding, metric, place)
        return rounded
    column = from_origin(rounded, rounding, origin)
    if is_wide(column):
        order = np.lexsort((rounding, rounded))
        differ = (np.diff(rounded[order]) != 0) | (np.diff(rounding[order]) != 0)
        merged = differ & (np.diff(column[order]) == 0)
        if merged.any():
            raise ValueError(
                f"{place(int(order[merged.argmax()]))} holds an integer that float64 cannot tell "
                "from another in its column, which spans more than 2**53; use a coarser unit"
            )
    return column
