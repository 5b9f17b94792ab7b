"""The pattern distance, `metric="pattern"`. Its kernel is `_core/simd/patterns.pxi`."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cymedoids._metrics.vectors import VectorMetric


class PatternMetric(VectorMetric):
    attributes: tuple[str, ...] | None = None

    def read_rows(self, data: Any, argument: str) -> NDArray[np.float64]:
        """Attributes are matched by name. One that the first patterns lack only adds to a count."""
        from cymedoids.patterns._patterns import as_patterns  # that package is built on this one

        patterns = as_patterns(data, argument)
        if self.attributes is None:
            self.attributes = patterns.attributes
        elif set(self.attributes).isdisjoint(patterns.attributes):
            raise ValueError(
                f"{argument} has the attributes {list(patterns.attributes)}, "
                f"and none of {list(self.attributes)}; give them the same names"
            )
        rows = np.empty((len(patterns), 2 + 2 * len(self.attributes)))
        rows[:, 0], rows[:, 1] = patterns.support, patterns.n_attributes
        rows[:, 2::2], rows[:, 3::2] = patterns._aligned(self.attributes)
        rows[np.isnan(rows)] = 0
        return rows
