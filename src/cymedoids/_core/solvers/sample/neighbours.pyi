import numpy as np
from numpy.typing import NDArray

from cymedoids._core.runtime.call import Call
from cymedoids._core.source.handle import Distances

def nearest_few(call: Call, distances: Distances) -> NDArray[np.uint64]: ...
