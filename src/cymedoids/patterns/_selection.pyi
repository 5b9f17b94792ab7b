import numpy as np
from numpy.typing import NDArray

def select(
    low: NDArray[np.float64], high: NDArray[np.float64], order: NDArray[np.intp], by_twins: bool
) -> NDArray[np.intp]: ...
