import numpy as np
from numpy.typing import NDArray

from cymedoids._core.source.handle import Distances

_Rows = tuple[NDArray[np.intp], NDArray[np.int32], NDArray[np.float64]]

def sparse_distances(
    points: _Rows,
    candidates: _Rows | None,
    n_features: int,
    metric: str,
    output_scale: float,
    single: bool,
) -> Distances: ...
def unit_rows(
    starts: NDArray[np.intp], values: NDArray[np.float64]
) -> tuple[NDArray[np.float64], NDArray[np.bool_]]: ...
