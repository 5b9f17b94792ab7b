import numpy as np
from numpy.typing import NDArray

from cymedoids._core.call import Call
from cymedoids._core.distances import Distances

def fill_shortlist(
    call: Call,
    distances: Distances,
    point_labels: NDArray[np.intp],
    candidate_labels: NDArray[np.intp],
    seed: int,
    indices: NDArray[np.intp],
    totals: NDArray[np.float64],
) -> None: ...
