import numpy as np
from numpy.typing import NDArray

def fewest_values(n_rows: NDArray[np.intp], weights: NDArray[np.float64], k: int) -> int: ...
