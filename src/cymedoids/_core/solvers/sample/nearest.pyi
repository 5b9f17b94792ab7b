import numpy as np
from numpy.typing import NDArray

from cymedoids._core.runtime.call import Call
from cymedoids._core.source.handle import Distances

def nearest_few(call: Call, distances: Distances) -> NDArray[np.uint64]: ...
def follow_medoids(
    call: Call,
    distances: Distances,
    before: NDArray[np.intp],
    medoids: NDArray[np.intp],
    nearest: NDArray[np.uint64],
) -> None: ...
