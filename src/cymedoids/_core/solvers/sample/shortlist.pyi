import numpy as np
from numpy.typing import NDArray

from cymedoids._core.runtime.call import Call
from cymedoids._core.source.handle import Distances

def fill_shortlist(
    call: Call,
    distances: Distances,
    point_labels: NDArray[np.intp],
    candidate_labels: NDArray[np.intp],
    seed: int,
    indices: NDArray[np.intp],
    totals: NDArray[np.float64],
) -> None: ...
