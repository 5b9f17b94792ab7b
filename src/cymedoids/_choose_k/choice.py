"""What `choose_k` returns."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from cymedoids._result import Clustering
from cymedoids.state import Stored


@dataclass(eq=False, kw_only=True)
class KChoice(Stored):
    """What `choose_k` returns: the best clustering, and the curve over k.

    Attributes:
        k: The k with the highest score; on a tie, the lowest.
        score: Its score.
        best: Its clustering.
        has_groups: Whether its clusters score clearly higher than those of data that has the same
            shape and no groups. None if that cannot be told: for matrices, functions, series,
            sparse rows, fewer than 20 rows, or once `time_limit` has passed.
        criterion: "silhouette" or "medoid_silhouette".
        min_cluster_size: The size below which one of its clusters counted as outliers.
        ks: The values of k, ascending.
        scores: The score of each; NaN where fewer than two clusters reach `min_cluster_size`.
        losses: The loss of each.
        medoids: The medoids of each, by k. They can be given to `kmedoids` as `init`.
    """

    k: int
    score: float
    best: Clustering = field(repr=False)
    has_groups: bool | None = None
    criterion: str
    min_cluster_size: float
    ks: NDArray[np.intp] = field(repr=False)
    scores: NDArray[np.float64] = field(repr=False)
    losses: NDArray[np.float64] = field(repr=False)
    medoids: dict[int, NDArray[np.intp]] = field(repr=False)
