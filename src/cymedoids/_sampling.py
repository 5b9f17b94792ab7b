"""Samples of the rows, for questions that need not see them all."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Sample(NamedTuple):
    rows: NDArray[np.intp]  # ascending
    weights: NDArray[np.float64] | None


def draw_sample(
    n_rows: int, weights: NDArray[np.float64] | None, size: int, seed: int | list[int]
) -> Sample:
    """At most `size` rows. A row's chance follows its weight, and a heavy row counts repeatedly."""
    if n_rows <= size:
        return Sample(np.arange(n_rows), weights)
    random = np.random.default_rng(seed)
    if weights is None:
        return Sample(np.sort(random.choice(n_rows, size, replace=False)), None)
    rows, copies = np.unique(draw_copies(weights, size, random), return_counts=True)
    return Sample(rows, copies.astype(np.float64))


def draw_copies(
    weights: NDArray[np.float64], size: int, random: np.random.Generator
) -> NDArray[np.intp]:
    """Even steps through the shuffled rows draw no row more often than its weight asks."""
    order = random.permutation(len(weights))
    ends = np.cumsum(weights[order])
    steps = (np.arange(size) + random.uniform(0.01, 0.99)) * (ends[-1] / size)
    return np.asarray(order[ends.searchsorted(steps)])
