from typing import Any

import numpy as np
from numpy.typing import NDArray

from cymedoids._core.runtime.call import Call
from cymedoids._core.source.handle import Distances

def find_cover(
    call: Call,
    distances: Distances,
    options: dict[str, Any],
    radius: float,
    named: bool,
    medoids: NDArray[np.intp],
    labels: NDArray[np.intp],
    costs: NDArray[np.float64],
) -> tuple[int, dict[str, Any]]: ...
