import numpy as np
from numpy.typing import NDArray

from cymedoids._core.runtime.call import Call
from cymedoids._core.source.handle import Distances

def mean_silhouettes(
    call: Call,
    distances: Distances,
    labels: NDArray[np.intp],
    is_large: NDArray[np.uint8],
    least_width: float,
) -> NDArray[np.float64]: ...
def write_medoid_silhouettes(
    call: Call,
    distances: Distances,
    medoids: NDArray[np.intp],
    least_width: float,
    out: NDArray[np.float64],
) -> None: ...
