import numpy as np
from numpy.typing import NDArray

from cymedoids._core.runtime.call import Call

def importances_of(
    weights: NDArray[np.float64], costs: NDArray[np.float64], mean_cost: float
) -> NDArray[np.float64]: ...
def draw_rows(
    call: Call, importances: NDArray[np.float64], first_row: int, size: int, limit: float, seed: int
) -> tuple[NDArray[np.float64], NDArray[np.intp]]: ...
def weigh_rows(
    call: Call,
    weights: NDArray[np.float64],
    importances: NDArray[np.float64],
    limit: float,
    labels: NDArray[np.intp],
    cluster_weights: NDArray[np.float64],
) -> None: ...
