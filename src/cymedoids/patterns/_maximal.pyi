import numpy as np
from numpy.typing import NDArray

def mark_maximal(
    low: NDArray[np.float64],
    high: NDArray[np.float64],
    supersets_first: NDArray[np.intp],
    maximal: NDArray[np.uint8],
) -> None: ...
