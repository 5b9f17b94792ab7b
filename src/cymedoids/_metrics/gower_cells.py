"""A column's values as Gower reads them: as numbers, or as codes."""

from __future__ import annotations

from collections.abc import Hashable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cymedoids._metrics.columns import Column, is_number
from cymedoids._metrics.integers import Floats, from_origin, rounding_of


class Cells:
    """The values of a column that are not missing, and how errors name them."""

    def __init__(self, column: Column, name: Hashable, argument: str) -> None:
        self.column, self.name, self.argument = column, name, argument
        self.values = column.values[~column.missing] if column.missing.any() else column.values
        self.unit = self.values.dtype.kind if self.values.dtype.kind in "mM" else ""

    @property
    def is_text(self) -> bool:
        first = self.values[:1].tolist()
        return not self.column.categorical and all(isinstance(cell, str | bytes) for cell in first)

    @cached_property
    def rows(self) -> NDArray[np.intp]:
        return np.flatnonzero(~self.column.missing)

    def with_gaps(self, numbers: Floats) -> Floats:
        """A number for each value, as a whole column with NaN where one is missing."""
        if len(numbers) == len(self.column.values):
            return numbers
        column = np.full(len(self.column.values), np.nan)
        column[self.rows] = numbers
        return column

    def error(self, position: int | np.integer[Any], reason: str) -> ValueError:
        cell = self.values[position : position + 1].tolist()[0]
        return ValueError(
            f"{self.argument} holds {cell!r:.60} in row {self.rows[position]}, "
            f"column {self.name!r}, {reason}"
        )

    def require(self, valid: NDArray[np.bool_], reason: str) -> None:
        if not valid.all():
            raise self.error(valid.argmin(), reason)

    def numbers(self, reason: str = "which is not a number", origin: float = 0) -> Floats:
        """Measured from `origin`; times are in seconds."""
        if self.values.dtype.kind not in "fiubmM":
            self.require(np.fromiter(map(is_number, self.values.tolist()), bool), reason)
        coarse, fine = self.coarse_and_fine
        if fine is None and origin == 0:
            return coarse
        return from_origin(coarse, 0 if fine is None else fine, origin)

    @cached_property
    def coarse_and_fine(self) -> tuple[Floats, Floats | None]:
        """Two terms, for wide integers and for times, since one float64 would round them."""
        values, second = self.values, np.timedelta64(1, "s")
        if self.unit:
            since = values - np.datetime64(0, "s") if self.unit == "M" else values
            return (since // second).astype(np.float64), since % second / second
        numbers = values.astype(np.float64, copy=False)
        self.require(np.isfinite(numbers), "which is not finite; mark a missing value as NaN")
        return numbers, rounding_of(values)

    @cached_property
    def distinct(self) -> list[Any]:
        if self.values.dtype.kind in "fiub":
            return list(np.unique(self.values).tolist())
        try:
            return list(dict.fromkeys(self.values.tolist()))
        except TypeError:
            position = next(p for p, v in enumerate(self.values) if not isinstance(v, Hashable))
            raise self.error(position, "but a cell must be a single value") from None

    def codes(self, code_of: dict[Any, int]) -> Floats:
        """Each value's code, or -1."""
        found = {value: code_of.get(value, -1) for value in self.distinct}
        if self.values.dtype.kind in "fiub":
            positions = np.array(self.distinct, self.values.dtype).searchsorted(self.values)
            return np.array(list(found.values()), float)[positions]
        return np.fromiter(map(found.__getitem__, self.values.tolist()), float, len(self.values))
