import numpy as np
from numpy.typing import NDArray

from cymedoids._core.runtime.call import Call
from cymedoids._core.source.handle import Distances

def nearest_medoids(
    call: Call,
    distances: Distances,
    medoids: NDArray[np.intp],
    labels: NDArray[np.intp],
    costs: NDArray[np.float64],
    exact_tiles: bool = False,
) -> None: ...
def patched_labels(
    call: Call,
    distances: Distances,
    medoids: NDArray[np.intp],
    labels: NDArray[np.intp],
    costs: NDArray[np.float64],
) -> bool: ...
