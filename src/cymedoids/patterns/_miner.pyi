import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float64]
_Indices = NDArray[np.int32]

class TooManyPatterns(ValueError): ...

class Miner:
    def __init__(
        self,
        attributes: list[tuple[_Floats, _Indices, _Indices, _Indices]],
        threshold: float,
        normal: bool,
        max_patterns: int,
        max_attributes: int,
    ) -> None: ...
    def search(self, columns: NDArray[np.intp]) -> tuple[_Floats, _Floats, _Floats]: ...
