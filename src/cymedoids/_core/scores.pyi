import numpy as np
from numpy.typing import NDArray

from cymedoids._core.runtime.call import Call
from cymedoids._core.source.handle import Distances

def write_joint_silhouettes(
    call: Call,
    distances: Distances,
    cells: NDArray[np.intp],
    cell_labels: NDArray[np.intp],
    cluster_weights: NDArray[np.float64],
    least_width: float,
    out: NDArray[np.float64],
) -> None: ...
def write_medoid_silhouettes(
    call: Call,
    distances: Distances,
    medoids: NDArray[np.intp],
    least_width: float,
    out: NDArray[np.float64],
) -> None: ...
