from libc.stdint cimport int32_t

from cymedoids._core.runtime.platform cimport intp


# One point's distances: an open-addressing table, until a plain row would be smaller.
cdef struct MemoRow:
    double* values   # NaN where the slot is free
    int32_t* keys    # each slot's candidate; NULL in a plain row, whose slots are the candidates
    intp capacity
    intp count

cdef double recall(const MemoRow* row, intp candidate) noexcept nogil
cdef void memorize(MemoRow* row, intp candidate, double value, intp n_candidates) noexcept nogil
