"""What a metric is on the Python side."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from cymedoids._core.source.declarations import DECLARATIONS, check_parameter
from cymedoids._core.source.handle import Distances
from cymedoids._validation import check_real
from cymedoids.state import Stored


def declared_numbers(name: str, given: Mapping[str, Any]) -> NDArray[np.float64]:
    """A metric's declared parameters, checked and in the core's order."""
    numbers = []
    for parameter in DECLARATIONS[name].parameters:
        value = given.get(parameter["name"], parameter["default"])
        numbers.append(check_parameter(parameter, check_real(parameter["name"], value)))
    return np.array(numbers)


def count_present(rows: NDArray[Any]) -> NDArray[np.intp] | None:
    """`Metric.count_values`, for rows that have NaN in their gaps."""
    gaps = np.isnan(rows)
    return rows.shape[1] - gaps.sum(axis=1) if gaps.any() else None


class Metric(ABC, Stored):
    """Turns users' data into rows, and rows into the core's distances.

    It learns what it needs, such as the number of columns or their ranges, from the first data
    that it reads. Later data is read the same way, so a prediction does not depend on its batch.
    A result keeps its metric and its medoids' rows, so its attributes are plain data, and each
    subclass has a line in `state.KINDS`.
    """

    parameter_names: ClassVar[tuple[str, ...]] = ()  # those that it takes besides the declared ones
    left_out: Mapping[Hashable, str] = {}  # the columns that it chose not to use, with the reasons

    def __init__(self, name: str) -> None:
        self.name = name

    @abstractmethod
    def read(self, data: Any, argument: str) -> Any:
        """Check the data and return its rows. Errors call it `argument`."""

    def read_weighted(self, data: Any, argument: str, sample_weight: Any) -> Any:
        """`read`, for a metric that counts the rows by their weights in what it learns."""
        return self.read(data, argument)

    def read_pair(self, X: Any, Y: Any) -> tuple[Any, Any]:
        """Read two sets of rows on an equal footing."""
        return self.read(X, "X"), self.read(Y, "Y")

    def landmarks(self, part: Any) -> NDArray[np.intp]:
        """The rows of a part of the data from which `read` learns as much as from all of it."""
        return np.empty(0, np.intp)

    def standardize(self, rows: Any, weights: NDArray[np.float64] | None) -> Any:
        """For `scale=True`: rescale the rows that were read, and all that are read from now on."""
        raise ValueError(f"scale=True would distort metric={self.name!r}; leave it out")

    def count_values(self, rows: Any) -> NDArray[np.intp] | None:
        """How many values each row has, if some have gaps that the distance passes over."""
        return None

    @abstractmethod
    def distances(self, points: Any, candidates: Any | None, n_threads: int) -> Distances:
        """From rows to rows; with `candidates` None, among the points themselves."""

    def take(self, rows: Any, indices: NDArray[np.intp]) -> Any:
        """A copy of some candidates, for `to_medoids`."""
        return rows[indices]

    def to_medoids(
        self, data: Any, medoid_rows: Any, n_threads: int
    ) -> tuple[Distances, NDArray[np.intp]]:
        """Distances from new data, and which of their columns are the medoids."""
        distances = self.distances(self.read(data, "new"), medoid_rows, n_threads)
        return distances, np.arange(distances.n_candidates, dtype=np.intp)
