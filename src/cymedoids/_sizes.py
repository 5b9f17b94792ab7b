"""The parameters that limit the clusters' sizes. The core checks their values, for C as well."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cymedoids._core.source.handle import Distances
from cymedoids._validation import check_number, one_for_each


class SizeLimits(NamedTuple):
    min_size: float
    max_size: float
    max_sizes: NDArray[np.float64] | None  # one a candidate, in place of `max_size`
    demands: NDArray[np.float64] | None


def check_size_limits(
    distances: Distances, min_size: Any, max_size: Any, demand: Any
) -> SizeLimits | None:
    if min_size is None and max_size is None:
        if demand is not None:
            raise ValueError("demand needs min_size or max_size; to weigh rows, use sample_weight")
        return None
    noun = "rows" if distances.same_points else "candidate sites"
    least = 0.0 if min_size is None else check_number("min_size", min_size, 0)
    demands = None if demand is None else one_for_each("demand", demand, distances.n_points, "rows")
    if np.ndim(max_size) == 0:
        most = math.inf if max_size is None else check_number("max_size", max_size, 0)
        return SizeLimits(least, most, None, demands)
    max_sizes = one_for_each("max_size", max_size, distances.n_candidates, noun)
    return SizeLimits(least, math.inf, max_sizes, demands)
