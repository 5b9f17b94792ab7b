"""Metrics that pass over gaps, and which rows have enough values to be their medoids.

A row with few values is near to all others and would always win. The bar is the median row's
number of values, lowered if fewer than k rows reach it.
"""

from libc.math cimport INFINITY, isnan, sqrt

from cymedoids._core.runtime.views cimport new_counts, new_zeros
from cymedoids._core.simd.table cimport cell
from cymedoids._core.source.base cimport weight_of


cdef intp find_bar(const intp[::1] n_rows, const double[::1] weights, intp k) noexcept nogil:
    cdef double total = 0, below = 0
    cdef intp most = n_rows.shape[0] - 1, bar = 0, count, n_reaching = 0
    for count in range(most + 1):
        total += weights[count]
        n_reaching += n_rows[count]
    while bar < most and below + weights[bar] <= total / 2 and n_reaching - n_rows[bar] >= k:
        below += weights[bar]
        n_reaching -= n_rows[bar]
        bar += 1
    return bar


cdef void mark_full_rows(Team* team, const Source* source, intp k, flag[::1] marks) noexcept nogil:
    cdef intp width = source.candidates.n_columns, row, column, bar
    cdef intp[::1] counts = new_counts(team, source.n_candidates)
    cdef intp[::1] n_rows = new_counts(team, width + 1)
    cdef double[::1] weights = new_zeros(team, width + 1)
    if team.status:
        return
    for row in range(source.n_candidates):
        for column in range(width):
            counts[row] += not isnan(cell(&source.candidates, row, column))
        n_rows[counts[row]] += 1
        weights[counts[row]] += weight_of(source, row) if source.same_points else 1
    bar = find_bar(n_rows, weights, k)
    for row in range(source.n_candidates):
        marks[row] = counts[row] >= bar


cdef double farthest_possible(const Array* points, const Array* candidates) noexcept nogil:
    """The Euclidean distance of rows that share only the widest column, and lie at its ends."""
    cdef const Array* sides[2]
    cdef double low, high, value, widest = 0
    cdef intp column, side, row
    sides[0], sides[1] = points, candidates
    for column in range(points.n_columns):
        low, high = INFINITY, -INFINITY
        for side in range(2):
            for row in range(sides[side].n_rows):
                value = cell(sides[side], row, column)
                low, high = min(low, value), max(high, value)  # which pass over NaN
        widest = max(widest, high - low)
    return min(sqrt(<double>points.n_columns) * widest, 1e100) if widest else 1


def fewest_values(const intp[::1] n_rows, const double[::1] weights, intp k):
    """The bar, given the count and the weight of the rows with each number of values."""
    return find_bar(n_rows, weights, k)
