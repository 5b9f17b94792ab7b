import numpy as np
from numpy.typing import NDArray

from cymedoids._core.runtime.call import Call
from cymedoids._core.source.handle import Distances

def write_silhouettes(
    call: Call,
    distances: Distances,
    labels: NDArray[np.intp],
    n_clusters: int,
    out: NDArray[np.float64],
) -> None: ...
