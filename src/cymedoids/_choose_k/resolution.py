"""How far apart copies of a row count as being.

Rounded values and categories repeat. A cluster of copies has no width, so it would score 1, and the
best k would be the number of different rows. But copies agree only as far as the data can tell, so
no cluster counts as narrower than half the step between neighbouring values.
"""

from __future__ import annotations

import numpy as np

from cymedoids._choose_k.scores import Floats, Indices
from cymedoids._core.runtime.call import Call
from cymedoids._core.source.handle import Distances
from cymedoids._core.source.subsets import subset_of
from cymedoids._pairwise import as_matrix
from cymedoids._sampling import draw_sample

PROBED_ROWS = 256
PROBED_CANDIDATES = (4, 2048)  # the first few show cheaply that most data has no copies
LEAST_SHARE_OF_COPIES = 0.1
ROUNDING = 1e-6  # of the mean distance: 0.1 + 0.2 is a copy of 0.3
# So few different rows may well be the groups themselves, the more so if they lie on no grid. They
# outscore any merging of evenly spaced neighbours if their width is a quarter of a step.
FEW_VALUES = 8
FEW_VALUES_OFF_A_GRID = 20


def least_width(distances: Distances, call: Call) -> float:
    """The least mean distance from a row to its own cluster; 0 unless copies are common."""
    rows, weights = _probed(distances.n_points, distances.weights, PROBED_ROWS)
    candidate_weights = distances.weights if distances.same_points else None
    for n_candidates in PROBED_CANDIDATES:
        columns, _ = _probed(distances.n_candidates, candidate_weights, n_candidates)
        block = as_matrix(subset_of(distances, rows, columns), call).astype(np.float64)
        tiny = ROUNDING * float(np.median(block) or block.mean() or 1)
        firsts, kinds = _distinct_rows(np.round(block / tiny))
        has_copies = np.bincount(kinds, np.where(weights > 1, 2, 1)) > 1
        if np.average(has_copies[kinds], weights=weights) < LEAST_SHARE_OF_COPIES:
            return 0
    if not (block > tiny).any():
        return 0

    steps = np.where(block[firsts] > tiny, block[firsts], block.max()).min(axis=1)
    step = float(np.median(steps))
    if has_copies.sum() > FEW_VALUES:  # rare odd values, such as imputed means, must not decide
        step = max(step, float(np.median(steps[kinds][has_copies[kinds]])))
    is_grid = 2 * len(np.unique(np.round(steps / tiny))) < len(steps)  # two rows can share a step
    return (
        step / 4 if len(steps) <= (FEW_VALUES if is_grid else FEW_VALUES_OFF_A_GRID) else step / 2
    )


def _probed(n_rows: int, weights: Floats | None, size: int) -> tuple[Indices, Floats]:
    rows, weights = draw_sample(n_rows, weights, size, seed=0)
    return (
        (rows, np.ones(len(rows))) if weights is None else (rows[weights > 0], weights[weights > 0])
    )


def _distinct_rows(block: Floats) -> tuple[Indices, Indices]:
    """The first of each kind of row, and each row's kind."""
    as_bytes = (block + 0).view(f"V{block.shape[1] * block.itemsize}").ravel()  # + 0 removes -0
    _, firsts, kinds = np.unique(as_bytes, return_index=True, return_inverse=True)
    return firsts, kinds
