import numpy as np
from numpy.typing import NDArray

def make_rising(values: NDArray[np.float64]) -> None: ...
