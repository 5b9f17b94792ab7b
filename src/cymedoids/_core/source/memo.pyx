"""Distances that have been asked for, in memory that grows with their number."""

from libc.math cimport NAN, isnan
from libc.stdint cimport uint64_t
from libc.stdlib cimport free, malloc

from cymedoids._core.runtime.views cimport fill, view

cdef intp FIRST_CAPACITY = 16
cdef uint64_t GOLDEN_RATIO = 0x9E3779B97F4A7C15ULL  # of Fibonacci hashing


cdef intp slot_of(const MemoRow* row, intp candidate) noexcept nogil:
    """Where the candidate is, or belongs."""
    cdef const double[::1] values = view(row.values, row.capacity)
    cdef const int32_t[::1] keys = view(row.keys, row.capacity)
    cdef intp slot = <intp>(<uint64_t>candidate * GOLDEN_RATIO >> 32) & (row.capacity - 1)
    if row.keys == NULL:
        return candidate
    while not isnan(values[slot]) and keys[slot] != candidate:
        slot = (slot + 1) & (row.capacity - 1)
    return slot


cdef void put(MemoRow* row, intp candidate, double value) noexcept nogil:
    cdef intp slot = slot_of(row, candidate)
    row.values[slot] = value
    row.count += 1
    if row.keys != NULL:
        row.keys[slot] = <int32_t>candidate


cdef bint grow(MemoRow* row, intp n_candidates) noexcept nogil:
    cdef intp capacity = max(2 * row.capacity, FIRST_CAPACITY), slot
    cdef size_t size = capacity * (sizeof(double) + sizeof(int32_t))
    cdef bint plain = size >= n_candidates * sizeof(double)
    cdef const double[::1] old_values = view(row.values, row.capacity)
    if plain:
        capacity, size = n_candidates, n_candidates * sizeof(double)
    cdef MemoRow grown = MemoRow(<double*>malloc(size), NULL, capacity, 0)
    if grown.values == NULL:
        return False
    if not plain:
        grown.keys = <int32_t*>(grown.values + capacity)
    fill(view(grown.values, capacity), NAN)
    for slot in range(row.capacity):
        if not isnan(old_values[slot]):
            put(&grown, row.keys[slot], old_values[slot])
    free(row.values)
    row[0] = grown
    return True


cdef double recall(const MemoRow* row, intp candidate) noexcept nogil:
    """The distance, or NaN if it is not known."""
    return row.values[slot_of(row, candidate)] if row.capacity else NAN


cdef void memorize(MemoRow* row, intp candidate, double value, intp n_candidates) noexcept nogil:
    """Without memory for it, the distance is left to be computed again."""
    cdef bint full = row.capacity == 0 or (row.keys != NULL and 4 * row.count >= 3 * row.capacity)
    if not full or grow(row, n_candidates):
        put(row, candidate, value)
