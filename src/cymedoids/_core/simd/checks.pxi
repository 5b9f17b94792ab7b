# Finding values that are no distances, or no features.

from libc.stdint cimport INT16_MAX, INT32_MAX, INT64_MAX

cdef enum:
    WATCH_LANES = 16

# A reduction watches the values that it reads anyway, at two integer operations a vector. A lane's
# sign is set once it has met anything but a number from +0 to the largest distance.
cdef struct Watch:
    uint32_t narrow[WATCH_LANES]
    uint64_t wide[WATCH_LANES]


cdef inline void start_watch(Watch* watch) noexcept nogil:
    cdef intp lane
    for lane in range(WATCH_LANES):
        watch.narrow[lane], watch.wide[lane] = 0, 0


cdef inline void watch_lanes(Watch* watch, const real* values, intp count) noexcept nogil:
    """Values that are too large carry into the sign."""
    cdef uint64_t wide, headroom = 0x7FFFFFFFFFFFFFFFULL - bits_of(largest_distance(False))
    cdef uint32_t narrow
    cdef intp lane
    for lane in range(count):
        if real is float:
            narrow = single_bits_of(values[lane])
            watch.narrow[lane] |= narrow | (narrow + <uint32_t>0x00800000)
        else:
            wide = bits_of(values[lane])
            watch.wide[lane] |= wide | (wide + headroom)


cdef inline void watch_values(Watch* watch, const real* values, intp count) noexcept nogil:
    cdef intp lanes = WATCH_LANES, line
    for line in range(count // lanes):
        watch_lanes(watch, values + line * lanes, lanes)
    watch_lanes(watch, values + count // lanes * lanes, count % lanes)


cdef inline bint has_doubts(const Watch* watch, bint single) noexcept nogil:
    cdef uint32_t narrow = 0
    cdef uint64_t wide = 0
    cdef intp lane
    for lane in range(WATCH_LANES):
        narrow |= watch.narrow[lane]
        wide |= watch.wide[lane]
    return narrow >> 31 if single else wide >> 63


cdef inline intp count_within(const real* values, intp count, real low, real high) noexcept nogil:
    cdef intp j
    cdef int32_t narrow = 0
    cdef int64_t wide = 0  # a counter as wide as the values needs no shuffles
    for j in range(count):
        if real is float:
            narrow += (values[j] >= low) & (values[j] <= high)
        else:
            wide += (values[j] >= low) & (values[j] <= high)
    return narrow + wide


cdef inline bint all_within_typed(
    const real* row, intp count, real low, real high, const real* next_row
) noexcept nogil:
    cdef intp line = 64 // sizeof(real), piece = 16 * line, start = 0, within = 0, ahead
    while start + piece <= count:
        for ahead in range(16):
            prefetch(next_row + start + ahead * line)
        within += count_within(row + start, piece, low, high)
        start += piece
    for ahead in range((count - start + line - 1) // line):
        prefetch(next_row + start + ahead * line)
    return within + count_within(row + start, count - start, low, high) == count


cdef bint all_within(
    const void* row, bint single, intp count, double low, double high, const void* next_row
) noexcept nogil:
    """False for NaN too. Meanwhile `next_row` is brought into the cache."""
    if single:
        return all_within_typed(
            <const float*>row, count, <float>low, <float>high, <const float*>next_row
        )
    return all_within_typed(<const double*>row, count, low, high, <const double*>next_row)


ctypedef fused float_bits:
    int64_t
    int32_t
    int16_t


cdef inline float_bits largest_bits(
    const float_bits* values, intp count, float_bits all_but_sign
) noexcept nogil:
    """Magnitudes order like their bits, and an integer maximum vectorizes."""
    cdef float_bits top = 0
    cdef intp j
    for j in range(count):
        top = max(top, <float_bits>(values[j] & all_but_sign))
    return top


cdef inline int largest_int8(const int8_t* values, intp count) noexcept nogil:
    cdef uint8_t top = 0
    cdef intp j
    for j in range(count):
        top = max(top, <uint8_t>(-values[j] if values[j] < 0 else values[j]))
    return top


cdef double largest_magnitude(const void* values, Element element, intp count) noexcept nogil:
    """Of floats of any width, or of INT8. NaN if there is one."""
    if element == FLOAT64:
        return from_bits(largest_bits[int64_t](<const int64_t*>values, count, INT64_MAX))
    if element == FLOAT32:
        return from_single_bits(largest_bits[int32_t](<const int32_t*>values, count, INT32_MAX))
    if element == INT8:
        return largest_int8(<const int8_t*>values, count)
    cdef int16_t top = largest_bits[int16_t](<const int16_t*>values, count, INT16_MAX)
    return from_float16(top) if element == FLOAT16 else from_bfloat16(top)
