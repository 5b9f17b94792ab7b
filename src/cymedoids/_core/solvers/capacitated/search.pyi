from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cymedoids._core.runtime.call import Call
from cymedoids._core.source.handle import Distances

def cluster_within_limits(
    call: Call,
    distances: Distances,
    options: Mapping[str, float],
    medoids: NDArray[np.intp],
    labels: NDArray[np.intp],
    costs: NDArray[np.float64] | None,
    min_size: float,
    max_size: float,
    max_sizes: NDArray[np.float64] | None,
    demands: NDArray[np.float64] | None,
) -> dict[str, Any]: ...
