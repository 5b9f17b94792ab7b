"""What `choose_k` returns."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cymedoids._result import Clustering
from cymedoids.state import Stored


@dataclass(eq=False, repr=False, kw_only=True)
class KChoice(Stored):
    """What `choose_k` returns: the best clustering, and the curve over k.

    Attributes:
        k: The k with the highest score, or a lower one that has the same groups and spends fewer
            medoids on their tails.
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
    best: Clustering
    has_groups: bool | None = None
    criterion: str
    min_cluster_size: float
    ks: NDArray[np.intp]
    scores: NDArray[np.float64]
    losses: NDArray[np.float64]
    medoids: dict[int, NDArray[np.intp]]

    def verdict(self) -> str:
        """What `has_groups` says, in words; nothing if it is None."""
        if self.has_groups is None:
            return ""
        if self.has_groups:
            return "the groups are real: random data of this shape scores clearly lower"
        return "no sign of real groups: random data of this shape scores about as high"

    def __repr__(self) -> str:
        weights = np.bincount(self.best.labels, self.best._weights, self.k)
        n_small = np.count_nonzero(weights < self.min_cluster_size * (1 - 1e-12))
        outliers = f" ({n_small} for outliers)" if n_small else ""
        return (
            f"KChoice(k={self.k}{outliers} of {self.ks[0]} to {self.ks[-1]}, "
            f"{self.criterion}={self.score:.3f}, has_groups={self.has_groups})"
        )
