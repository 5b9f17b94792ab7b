"""One pattern."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..state import Stored
from ._intervals import Floats, format_pattern


@dataclass(frozen=True, eq=False, repr=False)
class Pattern(Stored):
    """One row of a `Patterns`. It prints as `[O3: [0, 60], SO2: [0, 5]]`."""

    low: Floats
    high: Floats
    support: float
    attributes: tuple[str, ...]

    @property
    def intervals(self) -> dict[str, tuple[float, float]]:
        """The low and high end of each attribute that the pattern has."""
        return {
            name: (float(low), float(high))
            for name, low, high in zip(self.attributes, self.low, self.high, strict=True)
            if not np.isnan(low)
        }

    def __repr__(self) -> str:
        return format_pattern(self.attributes, self.low, self.high)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Pattern):
            return NotImplemented
        return (self.intervals, self.support) == (other.intervals, other.support)

    def __hash__(self) -> int:
        return hash((frozenset(self.intervals.items()), self.support))
