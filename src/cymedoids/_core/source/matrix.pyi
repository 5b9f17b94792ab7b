from typing import Any

import numpy as np
from numpy.typing import NDArray

from cymedoids._core.runtime.call import Call
from cymedoids._core.source.handle import Distances

def write_matrix(call: Call, distances: Distances, out: NDArray[np.floating[Any]]) -> None: ...
def stored_if_expensive(call: Call, distances: Distances) -> Distances: ...
