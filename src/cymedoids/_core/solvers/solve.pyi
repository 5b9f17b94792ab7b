from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cymedoids._core.runtime.call import Call
from cymedoids._core.source.handle import Distances

METHODS: dict[str, int]
STARTS: dict[str, int]

def cluster(
    call: Call,
    distances: Distances,
    options: Mapping[str, float],
    medoids: NDArray[np.intp],
    labels: NDArray[np.intp],
    costs: NDArray[np.float64] | None = None,
) -> dict[str, Any]: ...
