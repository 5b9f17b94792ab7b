from typing import Any

import numpy as np
from numpy.typing import NDArray

from cymedoids._core.runtime.call import Call

class Distances:
    @staticmethod
    def of_matrix(call: Call, matrix: NDArray[Any], same_points: bool) -> Distances: ...
    @staticmethod
    def of_condensed(call: Call, vector: NDArray[Any], n_points: int) -> Distances: ...
    @staticmethod
    def of_features(
        call: Call,
        points: NDArray[Any],
        candidates: NDArray[Any] | None,
        metric: str,
        parameters: NDArray[np.float64] | None = None,
    ) -> Distances: ...
    def weighted(self, weights: NDArray[np.float64]) -> Distances: ...
    @property
    def n_points(self) -> int: ...
    @property
    def n_candidates(self) -> int: ...
    @property
    def same_points(self) -> bool: ...
    @property
    def nanoseconds(self) -> float: ...
    @property
    def single(self) -> bool: ...
