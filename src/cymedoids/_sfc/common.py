"""What splitting and merging share."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
BeginStage = Callable[[str, Callable[[], int]], None]  # its name, and how to count its steps

TIE = 1e-12  # sums this close, relatively, are equal, as in the core


@dataclass
class Partition:
    medoids: Indices
    labels: Indices
    n_iter: int
    n_swaps: int
    n_splits: int


def mean_within(totals: Floats, cluster_weight: float | Floats, weights: Floats | float) -> Floats:
    """The mean distance to a point's fellow members, given the total; 0 where there are none."""
    fellows = cluster_weight - np.minimum(weights, 1)
    means: Floats = totals / np.where(fellows > 0, fellows, np.inf)
    return means


def group_positions(labels: Indices, n_groups: int) -> list[Indices]:
    """The ascending positions of each label."""
    order = np.argsort(labels.astype(np.min_scalar_type(n_groups)), kind="stable")
    stops = np.bincount(labels, minlength=n_groups).cumsum().tolist()
    return [order[start:stop] for start, stop in zip([0, *stops], stops, strict=False)]
