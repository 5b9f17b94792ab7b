import numpy as np
from numpy.typing import NDArray

from cymedoids._core.source.handle import Distances

def subset_of(
    distances: Distances, points: NDArray[np.intp], candidates: NDArray[np.intp] | None = None
) -> Distances: ...
