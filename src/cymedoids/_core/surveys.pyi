import numpy as np
from numpy.typing import NDArray

from cymedoids._core.runtime.call import Call
from cymedoids._core.source.handle import Distances

def nearest_in_strips(
    call: Call, distances: Distances
) -> tuple[NDArray[np.intp], NDArray[np.float64]]: ...
def losses_of(
    call: Call, distances: Distances, sets: list[NDArray[np.intp]]
) -> NDArray[np.float64]: ...
