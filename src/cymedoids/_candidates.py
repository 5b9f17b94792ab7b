"""Which rows may be medoids: those that the user names or, by default, those without many gaps."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cymedoids._core import checks
from cymedoids._core.source.gaps import fewest_values
from cymedoids._metrics import Dataset
from cymedoids._validation import check_indices

Mask = NDArray[np.bool_]


def restrict(
    dataset: Dataset, candidates: Any, k: int, given: Sequence[int] = (), n_fixed: int = 0
) -> Dataset:
    """The dataset with its eligible rows marked, for k medoids that begin with `given`."""
    if candidates is not None:
        mask = check_candidates(candidates, dataset.distances.n_candidates, k, given, n_fixed)
    elif (n_values := dataset.metric.count_values(dataset.rows)) is not None:
        weights = np.bincount(n_values, dataset.distances.weights).astype(np.float64)
        mask = n_values >= fewest_values(np.bincount(n_values), weights, k)
        mask[list(given)] = True
    else:
        return dataset
    if mask.all():
        return dataset
    return dataset._replace(distances=dataset.distances.restricted(mask.view(np.uint8)))


def check_candidates(
    candidates: Any, n_rows: int, k: int, given: Sequence[int], n_fixed: int
) -> Mask:
    """Indices or a mask, as a new mask. Fixed medoids need not be among them."""
    if isinstance(candidates, set | frozenset):
        candidates = sorted(candidates)
    mask = np.array(candidates)
    if mask.dtype != bool:
        mask = np.zeros(n_rows, bool)
        mask[check_indices("candidates", candidates, n_rows)] = True
    elif mask.shape != (n_rows,):
        raise ValueError(
            f"candidates, as a mask, must have {n_rows} values, but its shape is {mask.shape}"
        )
    checks.candidates(mask.view(np.uint8), np.array(given, np.intp), n_fixed, k)
    return mask
