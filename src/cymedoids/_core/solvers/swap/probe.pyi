from collections.abc import Generator, Iterable

import numpy as np
from numpy.typing import NDArray

from cymedoids._core.runtime.call import Call
from cymedoids._core.source.handle import Distances

TECHNIQUES: dict[str, int]

def search(
    call: Call,
    distances: Distances,
    medoids: NDArray[np.intp],
    labels: NDArray[np.intp],
    classic: bool,
    max_iter: int,
    without: Iterable[str],
) -> tuple[float, bool, int, set[str]]: ...
def play(
    call: Call,
    distances: Distances,
    medoids: NDArray[np.intp],
    n_fixed: int,
    steps: Generator[str | tuple[int, int] | None, tuple[float, float]],
) -> None: ...
def perturb_medoids(
    call: Call,
    distances: Distances,
    medoids: NDArray[np.intp],
    n_fixed: int,
    promise: NDArray[np.float64],
    work: float,
) -> None: ...
