import numpy as np
from numpy.typing import NDArray

from cymedoids._core.runtime.call import Call
from cymedoids._core.source.handle import Distances

def renumber(
    call: Call, distances: Distances, given: NDArray[np.intp], medoids: NDArray[np.intp]
) -> None: ...
