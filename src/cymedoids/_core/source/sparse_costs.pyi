from typing import Any

from cymedoids._core.source.handle import Distances

def sparse_costs(by_point: Any, by_candidate: Any, highest_finite: float) -> Distances: ...
