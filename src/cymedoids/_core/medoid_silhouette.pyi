import numpy as np
from numpy.typing import NDArray

from cymedoids._core.call import Call
from cymedoids._core.distances import Distances

def write_medoid_silhouettes(
    call: Call, distances: Distances, medoids: NDArray[np.intp], out: NDArray[np.float64]
) -> None: ...
