import numpy as np
from numpy.typing import NDArray

from cymedoids._core.runtime.call import Call

def draw_rows(
    call: Call,
    weights: NDArray[np.float64],
    costs: NDArray[np.float64] | None,
    first_row: int,
    size: int,
    limit: float,
    seed: int,
) -> tuple[NDArray[np.float64], NDArray[np.intp]]: ...
def weigh_rows(
    weights: NDArray[np.float64],
    labels: NDArray[np.intp],
    costs: NDArray[np.float64],
    weight_limit: float,
    cost_limit: float,
    cluster_weights: NDArray[np.float64],
) -> NDArray[np.float64]: ...
