import numpy as np
from numpy.typing import NDArray

from cymedoids._core.runtime.call import Call
from cymedoids._core.source.handle import Distances

def nominees(
    call: Call,
    distances: Distances,
    nearest: NDArray[np.uint64],
    homes: NDArray[np.intp],
    costs: NDArray[np.float64],
    k: int,
    seed: int,
) -> NDArray[np.intp]: ...
