import numpy as np
from numpy.typing import NDArray

from cymedoids._core.runtime.call import Call

class Vocabulary:
    words: list[str]

class Block:
    next_line: int
    rest: bytes
    lines: NDArray[np.intp]
    widths: NDArray[np.intp]
    def __init__(
        self, text: bytes, delimiter: str, first_line: int = 1, is_last: bool = True
    ) -> None: ...
    def __len__(self) -> int: ...
    def cells(self, record: int) -> list[str]: ...
    def parse(self, call: Call, decimal: str, numbers: NDArray[np.float64]) -> list[int]: ...
    def codes(
        self, column: int, records: NDArray[np.intp], vocabulary: Vocabulary
    ) -> NDArray[np.intp]: ...
    def extended(self, added: NDArray[np.uint32]) -> str: ...
