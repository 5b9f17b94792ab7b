from typing import Any

import numpy as np
from numpy.typing import NDArray

from cymedoids._core.call import Call
from cymedoids._core.distances import Distances

def write_matrix(call: Call, distances: Distances, out: NDArray[np.floating[Any]]) -> None: ...
def stored_if_expensive(call: Call, distances: Distances, most_seconds: float) -> Distances: ...
