# Distances that have been asked for, in memory that grows with their number.

cdef enum:
    FIRST_CAPACITY = 16

# One point's distances: an open-addressing table, until a plain row would be smaller.
cdef struct MemoRow:
    double* values    # NaN where the slot is free
    uint32_t* keys    # each slot's candidate; NULL in a plain row, whose slots are the candidates
    intp capacity
    intp count


cdef intp slot_of(const MemoRow* row, intp candidate) noexcept nogil:
    """Where the candidate is, or belongs."""
    if row.keys == NULL:
        return candidate
    cdef intp slot = <intp>(<uint64_t>candidate * 0x9E3779B97F4A7C15ULL >> 32) & (row.capacity - 1)
    while not isnan(row.values[slot]) and row.keys[slot] != candidate:
        slot = (slot + 1) & (row.capacity - 1)
    return slot


cdef void put(MemoRow* row, intp candidate, double value) noexcept nogil:
    cdef intp slot = slot_of(row, candidate)
    row.values[slot] = value
    row.count += 1
    if row.keys != NULL:
        row.keys[slot] = <uint32_t>candidate


cdef bint grow(MemoRow* row, intp n_candidates) noexcept nogil:
    cdef intp capacity = max(2 * row.capacity, <intp>FIRST_CAPACITY), slot
    cdef size_t size = capacity * (sizeof(double) + sizeof(uint32_t))
    cdef bint plain = size >= n_candidates * sizeof(double)
    if plain:
        capacity, size = n_candidates, n_candidates * sizeof(double)
    cdef MemoRow grown = MemoRow(<double*>malloc(size), NULL, capacity, 0)
    if grown.values == NULL:
        return False
    if not plain:
        grown.keys = <uint32_t*>(grown.values + capacity)
    for slot in range(capacity):
        grown.values[slot] = NAN
    for slot in range(row.capacity):
        if not isnan(row.values[slot]):
            put(&grown, row.keys[slot], row.values[slot])
    free(row.values)
    row[0] = grown
    return True


cdef double recall(const MemoRow* row, intp candidate) noexcept nogil:
    """The distance, or NaN if it is not known."""
    return row.values[slot_of(row, candidate)] if row.capacity else NAN


cdef void record(MemoRow* row, intp candidate, double value, intp n_candidates) noexcept nogil:
    """Without memory for it, the distance is left to be computed again."""
    cdef bint full = row.capacity == 0 or (row.keys != NULL and 4 * row.count >= 3 * row.capacity)
    if not full or grow(row, n_candidates):
        put(row, candidate, value)
