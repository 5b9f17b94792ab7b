"""`scale=True`: each column is measured from its mean, in standard deviations."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cymedoids._validation import is_narrow, is_sparse
from cymedoids.state import Stored

Floats = NDArray[np.float64]
CELLS_IN_CACHE = 1 << 16
ROUNDING = 1e-14  # a spread below this share of the mean is that of a constant column


@dataclass
class Scaling(Stored):
    centres: Floats
    spreads: Floats

    @classmethod
    def of_rows(cls, rows: Any, weights: Floats | None) -> Scaling:
        """Missing values are passed over. Sparse rows are not centred, so that they stay sparse."""
        scaling = cls.of_means(lambda change: column_sums(rows, weights, change))
        return cls(np.zeros(rows.shape[1]), scaling.spreads) if is_sparse(rows) else scaling

    @classmethod
    def of_means(cls, sums: Callable[[Scaling | None], Floats]) -> Scaling:
        """`sums` is a pass over all the rows that adds up `column_sums`."""
        weight, total, absolute, _ = sums(None)
        if np.isinf(absolute).any():
            raise ValueError(
                f"scale=True cannot add up column {np.isinf(absolute).argmax()}, whose values are "
                "too near 1e308. If they mark gaps, drop or fill them; if not, divide the column"
            )
        weight = np.where(weight > 0, weight, 1)
        # In units of a typical value, squares neither overflow nor vanish.
        rough = cls(total / weight, np.where(absolute > 0, absolute / weight, 1))
        _, total, _, squares = sums(rough)
        spreads = np.sqrt(np.maximum(squares / weight - (total / weight) ** 2, 0))
        return cls(rough.centres, np.where(spreads > ROUNDING, spreads * rough.spreads, 1))

    def apply(self, rows: Any) -> Any:
        dtype = np.float32 if is_narrow(rows.dtype) else np.float64
        if is_sparse(rows) and not self.centres.any():
            scaled = rows.astype(dtype)
            scaled.data /= self.spreads[scaled.indices]
            return scaled
        rows = rows.toarray() if is_sparse(rows) else rows
        scaled = np.empty(rows.shape, dtype)
        for block in blocks_of(rows):
            np.divide(rows[block] - self.centres, self.spreads, out=scaled[block])
        return scaled


def column_sums(rows: Any, weights: Floats | None, scaling: Scaling | None) -> Floats:
    """Each column's weight, and its weighted sums of values, absolute values and squares.

    The first pass, without a scaling, has no use for squares, and the second none for absolute
    values. A value that is not finite counts as missing here, and the core names it later.
    """
    weights = np.ones(rows.shape[0]) if weights is None else weights
    if is_sparse(rows):
        return _sparse_sums(rows, weights, scaling)
    sums = np.zeros((4, rows.shape[1]))
    for block in blocks_of(rows):
        values = np.array(rows[block], np.float64, order="C")
        if scaling is not None:
            values -= scaling.centres
            values /= scaling.spreads
        present = np.isfinite(values)
        if present.all():
            sums[0] += weights[block].sum()
        else:
            sums[0] += _weighted_sums(weights[block], present)
            values[~present] = 0
        sums[1] += _weighted_sums(weights[block], values)
        if scaling is None:
            sums[2] += _weighted_sums(weights[block], np.abs(values))
        else:
            sums[3] += _weighted_sums(weights[block], values * values)
    return sums


def _weighted_sums(weights: Floats, values: NDArray[Any]) -> Floats:
    sums: Floats = np.einsum("i,ij->j", weights, values)  # BLAS's sums vary with its threads
    return sums


def _sparse_sums(rows: Any, weights: Floats, scaling: Scaling | None) -> Floats:
    columns, n_columns = rows.indices, rows.shape[1]
    values = np.where(np.isfinite(rows.data), rows.data, 0).astype(np.float64)
    cell_weights, zeros = np.repeat(weights, np.diff(rows.indptr)), np.zeros(n_columns)
    if scaling is not None:
        values = (values - scaling.centres[columns]) / scaling.spreads[columns]
        zeros = -scaling.centres / scaling.spreads
    weight_of_zeros = weights.sum() - np.bincount(columns, cell_weights, n_columns)
    terms = (np.ones_like, np.positive, np.abs, np.square if scaling else np.zeros_like)
    return np.array(
        [
            np.bincount(columns, cell_weights * term(values), n_columns)
            + weight_of_zeros * term(zeros)
            for term in terms
        ]
    )


def blocks_of(rows: Any) -> Iterator[slice]:
    step = max(CELLS_IN_CACHE // rows.shape[1], 1)
    return (slice(start, start + step) for start in range(0, rows.shape[0], step))
