from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from cymedoids._core.runtime.call import Call
from cymedoids._core.source.handle import Distances

_Floats = NDArray[np.float64]
_Indices = NDArray[np.intp]

class ClusterDistances(NamedTuple):
    own: _Floats
    total: _Floats
    nearest: _Floats
    second: _Floats
    neighbour: _Indices

class ClusterSums:
    weights: _Floats
    eligible: NDArray[np.bool_]
    def __init__(self, call: Call, distances: Distances, points: _Indices) -> None: ...
    def __enter__(self) -> Self: ...
    def __exit__(self, kind: object, value: object, traceback: object) -> None: ...
    @property
    def symmetric(self) -> bool: ...
    def totals(self, points: _Indices, others: _Indices, inward: bool) -> _Floats: ...
    def cluster_distances(
        self, points: _Indices, others: _Indices, labels: _Indices, inward: bool = False
    ) -> ClusterDistances: ...
    def by_cluster(self, point: int, labels: _Indices, n_clusters: int) -> _Floats: ...
    def hold_medoids(self, medoids: _Indices) -> None: ...
    def replace_medoid(self, position: int, point: int) -> None: ...
    def to_medoids(self, point: int) -> _Floats: ...
    def alternate(
        self, members: _Indices, medoids: _Indices, totals: _Floats, churn: _Floats
    ) -> tuple[_Indices, int, int]: ...
    def swap(
        self, members: _Indices, medoids: _Indices, seed: int
    ) -> tuple[_Indices, int, int]: ...
