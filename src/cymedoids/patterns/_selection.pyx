"""Greedy selections of patterns, in which each is compared with those that are already chosen."""

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport isnan

import numpy as np

cdef enum:
    COMPARISONS_BETWEEN_POLLS = 1 << 20

# The share of their union by which twins' intervals overlap: 80%, with room for rounding.
cdef double TWIN_OVERLAP = 0.8 - 1e-9


cdef inline bint is_superset(
    const double[:, ::1] low, const double[:, ::1] high, Py_ssize_t outer, Py_ssize_t inner
) noexcept nogil:
    cdef Py_ssize_t a
    cdef bint larger = False
    for a in range(low.shape[1]):
        if isnan(low[inner, a]):
            larger |= not isnan(low[outer, a])
        elif low[outer, a] <= low[inner, a] and high[outer, a] >= high[inner, a]:
            larger |= low[outer, a] < low[inner, a] or high[outer, a] > high[inner, a]
        else:
            return False
    return larger


cdef inline bint are_twins(
    const double[:, ::1] low, const double[:, ::1] high, Py_ssize_t first, Py_ssize_t second
) noexcept nogil:
    """For patterns without gaps."""
    cdef Py_ssize_t a
    cdef double overlap, extent
    for a in range(low.shape[1]):
        overlap = min(high[first, a], high[second, a]) - max(low[first, a], low[second, a])
        extent = max(high[first, a], high[second, a]) - min(low[first, a], low[second, a])
        if overlap < TWIN_OVERLAP * extent:
            return False
    return True


def select(
    const double[:, ::1] low, const double[:, ::1] high, const Py_ssize_t[::1] order, bint by_twins
):
    """The rows, taken in `order`, of which no chosen row is a twin, or else a superset."""
    cdef Py_ssize_t[::1] chosen = np.empty(order.shape[0], dtype=np.intp)
    cdef Py_ssize_t n_chosen = 0, work = 0, position, row, other
    with nogil:
        for position in range(order.shape[0]):
            row = order[position]
            for other in range(n_chosen):
                if by_twins:
                    if are_twins(low, high, chosen[other], row):
                        break
                elif is_superset(low, high, chosen[other], row):
                    break
            else:
                chosen[n_chosen] = row
                n_chosen += 1
            work += n_chosen
            if work > COMPARISONS_BETWEEN_POLLS:
                work = 0
                with gil:
                    PyErr_CheckSignals()
    return np.asarray(chosen)[:n_chosen]
