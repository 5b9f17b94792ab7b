"""SciPy sparse rows, which are never made dense. SciPy is loaded already if there are any."""

from __future__ import annotations

import copy
import math
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cymedoids._core.source.declarations import DECLARATIONS
from cymedoids._core.source.handle import Distances
from cymedoids._core.source.sparse import sparse_distances, unit_rows
from cymedoids._metrics.integers import could_be_wide, refuse_rounding, rounding_of
from cymedoids._validation import check_numbers, check_shape

MOST_FEATURES = 2**24  # beyond this, the features in use are renumbered to save memory

Rows = tuple[NDArray[np.intp], NDArray[Any], NDArray[np.float64]]  # starts, features, values


def read_sparse(data: Any, argument: str, metric: str) -> Any:
    """Return CSR rows with sorted indices and no duplicates. The caller's matrix is unchanged."""
    # The limit on the number of columns is that of dense rows only.
    check_shape(argument, data.shape if 0 in data.shape or data.ndim != 2 else (data.shape[0], 1))
    check_numbers(argument, np.empty(0, data.dtype))
    if could_be_wide(data.dtype):
        cells = data.tocoo(copy=False)
        refuse_rounding(
            rounding_of(cells.data), metric, lambda cell: f"row {cells.row[cell]} of {argument}"
        )
    return sys.modules["scipy.sparse"].csr_array(summed_rows(data, np.float64))


def summed_rows(data: Any, integer_type: Any = np.int64) -> Any:
    """CSR rows without duplicates. Integers are widened first, or their sums could wrap around."""
    if data.dtype.kind in "iu" and (data.dtype.itemsize < 8 or integer_type != np.int64):
        # Not `astype`, which sums the duplicates first in some versions of SciPy.
        data = copy.copy(data if data.format in ("csr", "coo") else data.tocoo())
        data.data = data.data.astype(integer_type)
    rows = data.tocsr()
    if not rows.has_canonical_format:
        rows = rows.copy()
        rows.sum_duplicates()
    return rows


def sparse_rows_distances(
    metric: str, parameters: Any, points: Any, candidates: Any | None
) -> Distances:
    """Either side may be dense, as when a fit on sparse rows predicts dense ones."""
    declared = DECLARATIONS[metric]
    if not declared.sparse:
        others = dict.fromkeys(each.name for each in DECLARATIONS.values() if each.sparse)
        raise ValueError(
            f"metric={metric!r} does not take sparse rows; use one of "
            f"{', '.join(map(repr, others))}, or make them dense with .toarray()"
        )
    given = [points] if candidates is None else [points, candidates]
    sides = [_parts(side, declared.counts) for side in given]
    single = declared.float32 and all(side.dtype == np.float32 for side in given)
    n_features, output_scale = points.shape[1], 1.0
    if declared.presence:
        sides = [
            (starts, features, (values != 0).astype(float)) for starts, features, values in sides
        ]
    elif declared.shares:
        sides = [_to_unit_size(side, n_features, False) for side in sides]
        n_features, output_scale = n_features + 1, 1 / math.sqrt(math.log(parameters[0]))
    elif declared.angular:  # half the squared distance between unit vectors, as for dense rows
        sides = [_to_unit_size(side, n_features, True) for side in sides]
        n_features, output_scale = n_features + 1, 0.5
    else:
        largest = max(max(values.max(initial=0), -values.min(initial=0)) for _, _, values in sides)
        single &= largest == 0 or 1e-9 < largest < 1e14
        if largest and not 1e-100 < largest < 1e100:  # squares would overflow or vanish
            exponent = math.frexp(largest)[1]
            unit = 2.0 ** max(exponent - 465 if exponent > 0 else exponent, -1000)
            sides = [(starts, features, values / unit) for starts, features, values in sides]
            output_scale = math.prod([unit] * declared.degree)  # which may overflow, unlike **
    if n_features > MOST_FEATURES:
        used = np.unique(np.concatenate([features for _, features, _ in sides]))
        sides = [(starts, used.searchsorted(old), values) for starts, old, values in sides]
        n_features = len(used)
    first, *second = [(s, np.ascontiguousarray(f, np.int32), v) for s, f, v in sides]
    return sparse_distances(
        first, second[0] if second else None, n_features, metric, output_scale, single
    )


def _parts(rows: Any, counts: bool) -> Rows:
    rows = sys.modules["scipy.sparse"].csr_array(rows)
    if not rows.has_sorted_indices:
        rows = rows.sorted_indices()
    values = np.ascontiguousarray(rows.data, np.float64)
    valid = np.isfinite(values) & (values >= 0 if counts else True)
    if not valid.all():
        entry = valid.argmin()
        row, value = rows.indptr.searchsorted(entry, "right") - 1, values[entry]
        rule = "counts cannot be negative" if np.isfinite(value) else "features must be finite"
        shown = f"{value:g}".replace("nan", "NaN")
        raise ValueError(f"the feature at [{row}, {rows.indices[entry]}] is {shown}: {rule}")
    return rows.indptr.astype(np.intp), rows.indices, values


def _to_unit_size(rows: Rows, spare_feature: int, by_length: bool) -> Rows:
    """By length or by total. A zero row becomes the unit vector of the spare feature."""
    starts, features, values = rows
    values, zero = unit_rows(starts, values) if by_length else _shares(starts, values)
    if not zero.any():
        return starts, features, values
    ends = starts[1:][zero]
    return (
        starts + np.concatenate([[0], zero.cumsum()]),
        np.insert(features.astype(np.int64), ends, spare_feature),
        np.insert(values, ends, 1),
    )


def _shares(starts: NDArray[np.intp], values: NDArray[np.float64]) -> tuple[Any, NDArray[np.bool_]]:
    rows = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
    totals = np.bincount(rows, values, len(starts) - 1)
    return values / np.where(totals, totals, 1)[rows], totals == 0
