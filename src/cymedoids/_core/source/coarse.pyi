import numpy as np
from numpy.typing import NDArray

from cymedoids._core.runtime.call import Call
from cymedoids._core.source.handle import Distances

def coarse_matrix(
    call: Call, distances: Distances, out: NDArray[np.float32], keep: bool
) -> float | None: ...
