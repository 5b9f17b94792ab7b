"""The patterns that no other pattern covers."""

from cpython.exc cimport PyErr_CheckSignals

import numpy as np

cdef enum:
    COMPARISONS_BETWEEN_POLLS = 1 << 20


cdef inline bint is_superset(
    const double[:, ::1] low, const double[:, ::1] high, Py_ssize_t outer, Py_ssize_t inner
) noexcept nogil:
    cdef Py_ssize_t a
    cdef bint larger = False
    for a in range(low.shape[1]):
        if low[inner, a] != low[inner, a]:
            larger |= low[outer, a] == low[outer, a]
        elif low[outer, a] <= low[inner, a] and high[outer, a] >= high[inner, a]:
            larger |= low[outer, a] < low[inner, a] or high[outer, a] > high[inner, a]
        else:
            return False
    return larger


def mark_maximal(
    const double[:, ::1] low,
    const double[:, ::1] high,
    const Py_ssize_t[::1] supersets_first,
    unsigned char[::1] maximal,
):
    """Whatever has a superset has a maximal one, so only those found so far are compared."""
    cdef Py_ssize_t[::1] found = np.empty(low.shape[0], dtype=np.intp)
    cdef Py_ssize_t n_found = 0, work = 0, position, row, other
    with nogil:
        for position in range(low.shape[0]):
            row = supersets_first[position]
            for other in range(n_found):
                if is_superset(low, high, found[other], row):
                    break
            else:
                maximal[row] = True
                found[n_found] = row
                n_found += 1
            work += n_found
            if work > COMPARISONS_BETWEEN_POLLS:
                work = 0
                with gil:
                    PyErr_CheckSignals()
