import numpy as np
from numpy.typing import NDArray

from cymedoids._core.runtime.call import Call
from cymedoids._core.source.handle import Distances

def distances_to_own(
    call: Call, distances: Distances, medoids: NDArray[np.intp], labels: NDArray[np.intp]
) -> NDArray[np.float64]: ...
