"""`metric="nan_euclidean"`: the Euclidean distance over the values that two rows both have."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cymedoids._core.source.handle import Distances
from cymedoids._metrics.base import count_present
from cymedoids._metrics.integers import Floats
from cymedoids._metrics.vectors import VectorMetric
from cymedoids._validation import check_flag, check_real, has_masked_rows, is_masked_array


def filled_with_nan(data: Any) -> Any:
    """Masked values become NaN. Other data is returned as it is."""
    if not (has_masked_rows(data) or is_masked_array(data)):
        return data
    masked: Any = data if is_masked_array(data) else np.ma.stack(data)
    return masked.astype(np.float64).filled(np.nan)


class PresentMetric(VectorMetric):
    parameter_names = ("missing_values",)
    allows_missing = True

    def __init__(
        self, name: str, squared: bool = False, missing_values: float = np.nan, **parameters: Any
    ) -> None:
        super().__init__(name, squared=int(bool(check_flag("squared", squared))), **parameters)
        self.missing_value = check_real("missing_values", missing_values)
        self.given_parameters = self.parameters

    def _read_dense(self, data: Any, argument: str) -> tuple[NDArray[Any], dict[int, Floats]]:
        rows, roundings = super()._read_dense(filled_with_nan(data), argument)
        if not np.isnan(self.missing_value):
            rows = np.where(rows == self.missing_value, np.nan, rows)
        return rows, roundings

    def landmarks(self, part: Any) -> NDArray[np.intp]:
        """The ends of each column."""
        rows = self.read(part, "data")
        lowest, highest = (np.nan_to_num(rows, nan=end) for end in (np.inf, -np.inf))
        return np.union1d(lowest.argmin(axis=0), highest.argmax(axis=0))

    def count_values(self, rows: Any) -> NDArray[np.intp] | None:
        return count_present(rows)

    def standardize(self, rows: Any, weights: Floats | None) -> Any:
        self.parameters = self.given_parameters
        return super().standardize(rows, weights)

    def distances(self, points: Any, candidates: Any | None, n_threads: int) -> Distances:
        """The first rows settle the distance between rows that share no column."""
        distances = super().distances(points, candidates, n_threads)
        self.parameters = distances.parameters[:2]
        return distances
