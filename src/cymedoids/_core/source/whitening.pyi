from typing import Any

import numpy as np
from numpy.typing import NDArray

from cymedoids._core.runtime.call import Call

_Floats = NDArray[np.float64]

def factor_of(metric: str, table: _Floats, n_features: int) -> _Floats: ...
def whitened(call: Call, rows: NDArray[Any], origin: _Floats, factor: _Floats) -> NDArray[Any]: ...
