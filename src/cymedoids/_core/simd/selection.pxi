# Finding the small values of a row.

cdef enum:
    SELECT_LANES = 16  # what `mask_at_most` compares
    MASK_BITS = 64
    SHORT_ROW = 256


cdef inline intp append_bits(uint64_t mask, intp base, volatile int32_t* out) noexcept nogil:
    """The first few are written whether or not they are set, which spares a hard branch.

    Without `volatile`, compilers would assemble those in a vector, which is slower.
    """
    cdef intp count = count_bits(mask), p
    for p in range(<intp>SELECT_SLACK):
        out[p] = <int32_t>(base + lowest_bit(mask | 1ULL << 63))
        mask &= mask - 1
    p = SELECT_SLACK
    while mask:
        out[p] = <int32_t>(base + lowest_bit(mask))
        mask &= mask - 1
        p += 1
    return count


cdef inline intp select_typed(
    const real* row, intp count, real limit, int32_t* out, const real* next_row, bint* doubtful
) noexcept nogil:
    cdef intp start = 0, found = 0, line = 64 // sizeof(real), part, j
    cdef uint64_t mask
    cdef Watch watch, tail
    start_watch(&watch)
    while start + MASK_BITS <= count:
        mask = 0
        for part in range(MASK_BITS // line):
            prefetch_near(next_row + start + part * line)
        if doubtful != NULL:
            watch_values(&watch, row + start, MASK_BITS)
        for part in range(MASK_BITS // SELECT_LANES):
            j = part * SELECT_LANES
            mask |= mask_at_most(row + start + j, limit) << j
        found += append_bits(mask, start, out + found)
        start += MASK_BITS

    mask, j = 0, 0
    while start + j + SELECT_LANES <= count:
        prefetch_near(next_row + start + j)
        mask |= mask_at_most(row + start + j, limit) << j
        j += SELECT_LANES
    for j in range(j, count - start):
        mask |= <uint64_t>(row[start + j] <= limit) << j
    if doubtful != NULL:
        start_watch(&tail)
        watch_values(&tail, row + start, count - start)
        doubtful[0] |= has_doubts(&watch, real is float) | has_doubts(&tail, real is float)
    return found + append_bits(mask, start, out + found)


cdef intp select_at_most(
    const void* row, bint single, intp count, double limit, int32_t* out
) noexcept nogil:
    """List the positions of the values up to `limit`, which is first rounded to the row's type."""
    if single:
        return select_typed(<const float*>row, count, <float>limit, out, <const float*>row, NULL)
    return select_typed(<const double*>row, count, limit, out, <const double*>row, NULL)


cdef intp select_in_pass(
    const void* row, bint single, intp count, double limit, int32_t* out,
    const void* next_row, bint* doubtful,
) noexcept nogil:
    """`select_at_most` that fetches the next row meanwhile, and notes a value that may be bad."""
    cdef bint seen = False
    cdef intp found
    if single:
        found = select_typed(
            <const float*>row, count, <float>limit, out, <const float*>next_row, &seen
        )
    else:
        found = select_typed(<const double*>row, count, limit, out, <const double*>next_row, &seen)
    if seen and doubtful != NULL:
        doubtful[0] = True
    return found


cdef inline void keep_smaller(real* least, const real* values, intp count) noexcept nogil:
    cdef intp lane
    for lane in range(count):
        least[lane] = values[lane] if values[lane] < least[lane] else least[lane]


cdef inline void least_of_quarters(const real* row, intp count, real* least) noexcept nogil:
    """Set least[:4] to the minima of four disjoint parts of a row of at least SELECT_LANES."""
    cdef intp start = SELECT_LANES, lane
    for lane in range(SELECT_LANES):
        least[lane] = row[lane]
    while start + SELECT_LANES <= count:
        keep_smaller(least, row + start, SELECT_LANES)
        start += SELECT_LANES
    # Up to three values are left out. The overlap with the rest keeps each value in its part.
    keep_smaller(least, row + count // 4 * 4 - SELECT_LANES, SELECT_LANES)
    keep_smaller(least, least + 8, 8)
    keep_smaller(least, least + 4, 4)


cdef inline double fourth_bound_typed(const real* row, intp count) noexcept nogil:
    cdef real least[SELECT_LANES]
    if count < SELECT_LANES:
        return INFINITY
    least_of_quarters(row, count, least)
    return larger(larger(least[0], least[1]), larger(least[2], least[3]))


cdef double fourth_bound(const void* row, bint single, intp count) noexcept nogil:
    """At least the fourth smallest value, and on average about the eighth."""
    if single:
        return fourth_bound_typed(<const float*>row, count)
    return fourth_bound_typed(<const double*>row, count)


cdef inline double eighth_bound_typed(const real* row, intp count) noexcept nogil:
    """The eighth smallest of the lanes' minima."""
    cdef real least[SELECT_LANES]
    cdef real others[SELECT_LANES]
    cdef real n_within[SELECT_LANES]
    cdef intp part, lane, other
    if count < SELECT_LANES:
        return INFINITY
    for lane in range(SELECT_LANES):
        least[lane], n_within[lane] = row[lane], 0
    for part in range(1, count // SELECT_LANES):
        keep_smaller(least, row + part * SELECT_LANES, SELECT_LANES)
    for lane in range(SELECT_LANES):
        others[lane] = least[lane]
    for other in range(SELECT_LANES):
        for lane in range(SELECT_LANES):
            n_within[lane] += <real>1 if others[other] <= least[lane] else <real>0
    for lane in range(SELECT_LANES):
        least[lane] = least[lane] if n_within[lane] >= 8 else <real>INFINITY
    keep_smaller(least, least + 8, 8)
    keep_smaller(least, least + 4, 4)
    return smaller(smaller(least[0], least[1]), smaller(least[2], least[3]))


cdef double eighth_bound(const void* row, bint single, intp count) noexcept nogil:
    """At least the eighth smallest value, and on average about the eleventh."""
    if single:
        return eighth_bound_typed(<const float*>row, count)
    return eighth_bound_typed(<const double*>row, count)


cdef inline intp first_smallest_typed(const real* row, intp count) noexcept nogil:
    cdef real least[SELECT_LANES]
    cdef real smallest
    cdef intp start = 0, lane, last = count - SELECT_LANES
    cdef uint64_t mask
    cdef intp found = 0
    if last < 0:
        for lane in range(1, count):
            start = lane if row[lane] < row[start] else start
        return start
    least_of_quarters(row, count, least)
    keep_smaller(least, row + count - 4, 4)
    smallest = smaller(smaller(least[0], least[1]), smaller(least[2], least[3]))
    if count <= SHORT_ROW:  # backwards and to the end, since a guess where to stop would be wrong
        start = last
        while start > -SELECT_LANES:
            mask = mask_at_most(row + max(start, 0), smallest)
            lane = max(start, 0) + lowest_bit(mask | 1ULL << SELECT_LANES)
            found ^= (found ^ lane) & -<intp>(mask != 0)
            start -= SELECT_LANES
        return found
    while start < count:
        mask = mask_at_most(row + min(start, last), smallest)
        if mask:
            return min(start, last) + lowest_bit(mask)
        start += SELECT_LANES
    return 0


cdef intp first_smallest(const void* row, bint single, intp count) noexcept nogil:
    if single:
        return first_smallest_typed(<const float*>row, count)
    return first_smallest_typed(<const double*>row, count)


cdef void lower_to(
    double* least, double* owner, const double* row, intp count, double number, double margin
) noexcept nogil:
    """Where row < least: least = row, and if that is by more than the margin, owner = number."""
    cdef intp j
    cdef double old, old_owner
    for j in range(count):
        old, old_owner = least[j], owner[j]
        owner[j] = number if row[j] + margin < old else old_owner
        least[j] = row[j] if row[j] < old else old
