from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cymedoids._core.runtime.call import Call
from cymedoids._core.source.handle import Distances

def python_distances(
    call: Call,
    function: Callable[[Any, Any], float],
    points: Sequence[Any],
    candidates: Sequence[Any] | None,
    symmetric: bool,
) -> Distances: ...
def compiled_distances(
    call: Call,
    function: tuple[Any, ...],
    points: NDArray[np.float64] | NDArray[np.intp],
    candidates: NDArray[np.float64] | NDArray[np.intp] | None,
    symmetric: bool,
) -> Distances: ...
