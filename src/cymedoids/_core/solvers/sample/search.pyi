from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from cymedoids._core.runtime.call import Call
from cymedoids._core.source.handle import Distances

def search_rows(
    call: Call, distances: Distances, options: Mapping[str, float], medoids: NDArray[np.intp]
) -> tuple[float, float]: ...
