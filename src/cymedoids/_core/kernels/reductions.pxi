# Reductions over the rows of a tile.

cdef enum:
    SUM_LANES = 32
    SELECT_LANES = 16
    BAND_PIECE = 32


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


cdef union DoubleBits:
    double value
    int64_t bits


cdef double largest_magnitude(const double* values, intp count) noexcept nogil:
    """NaN if there is one. Magnitudes order like their bits, and an integer maximum vectorizes."""
    cdef DoubleBits each, largest
    cdef int64_t top = 0
    cdef intp j
    for j in range(count):
        each.value = values[j]
        top = max(top, each.bits & <int64_t>0x7FFFFFFFFFFFFFFFLL)
    largest.bits = top
    return largest.value


cdef inline void accumulate_lanes(
    const real** rows, const void** next_rows, intp start, intp lanes,
    const Term* terms, intp n_terms,
    bint both, double* up_to_first, double* first_to_second,
) noexcept nogil:
    cdef double low[SUM_LANES]
    cdef double high[SUM_LANES]
    cdef double x, weight, first, second
    cdef const real* row
    cdef intp t, lane
    for lane in range(lanes):
        low[lane] = high[lane] = 0
    for t in range(n_terms):
        row = rows[terms[t].row] + start
        for lane in range(<intp>(SUM_LANES * sizeof(real) // 64)):
            prefetch(<const char*>next_rows[terms[t].row] + start * sizeof(real) + 64 * lane)
        weight, first, second = terms[t].weight, terms[t].first, terms[t].second
        for lane in range(lanes):
            x = row[lane]
            low[lane] += weight * (x if x < first else first)
            if both:
                high[lane] += weight * (x if x < second else second)
    for lane in range(lanes):
        up_to_first[start + lane] += low[lane]
    if both:
        for lane in range(lanes):
            first_to_second[start + lane] += high[lane] - low[lane]


cdef inline void accumulate_typed(
    const real** rows, const void** next_rows, intp count, const Term* terms, intp n_terms,
    bint both, double* low, double* high,
) noexcept nogil:
    cdef intp start = 0
    while start + SUM_LANES <= count:
        accumulate_lanes(rows, next_rows, start, SUM_LANES, terms, n_terms, both, low, high)
        start += SUM_LANES
    if start < count:
        accumulate_lanes(rows, next_rows, start, count - start, terms, n_terms, both, low, high)


cdef void accumulate(
    const void** rows, const void** next_rows, bint single, intp count,
    const Term* terms, intp n_terms, double* low, double* high,
) noexcept nogil:
    """For each term and each x = rows[term.row][j], in float64:

    low[j] += weight * min(x, first)
    high[j] += weight * (min(x, second) - min(x, first)), unless `high` is NULL
    """
    if single and high != NULL:
        accumulate_typed(<const float**>rows, next_rows, count, terms, n_terms, True, low, high)
    elif single:
        accumulate_typed(<const float**>rows, next_rows, count, terms, n_terms, False, low, high)
    elif high != NULL:
        accumulate_typed(<const double**>rows, next_rows, count, terms, n_terms, True, low, high)
    else:
        accumulate_typed(<const double**>rows, next_rows, count, terms, n_terms, False, low, high)


cdef inline void add_column(const real* values, const Term* column, double* sums) noexcept nogil:
    cdef double totals[BAND_ROWS]
    cdef double* group = sums + column.group * BAND_ROWS
    cdef intp r
    for r in range(BAND_ROWS):
        totals[r] = group[r] + column.weight * values[r]
    for r in range(BAND_ROWS):
        group[r] = totals[r]


cdef inline void sum_by_group_typed(
    const real** rows, const real** next_rows, intp count, const Term* columns, double* sums
) noexcept nogil:
    cdef real turned[BAND_PIECE * BAND_ROWS]
    cdef intp side = 32 // sizeof(real), start = 0, j, r
    while start + BAND_PIECE <= count:
        for j in range(BAND_PIECE // side):
            for r in range(BAND_ROWS // side):
                transpose_square(
                    rows + r * side, start + j * side,
                    turned + (j * BAND_ROWS + r) * side, BAND_ROWS,
                )
            for r in range(BAND_ROWS // 2):
                prefetch(next_rows[2 * r + j % 2] + start + j * side)
        for j in range(BAND_PIECE):
            add_column(turned + j * BAND_ROWS, columns + start + j, sums)
        start += BAND_PIECE
    for j in range(start, count):
        for r in range(BAND_ROWS):
            turned[r] = rows[r][j]
        add_column(turned, columns + j, sums)


cdef void sum_by_group(
    const void** rows, const void** next_rows, bint single, intp count,
    const Term* columns, double* sums,
) noexcept nogil:
    """sums[columns[j].group, r] += columns[j].weight * rows[r][j], for BAND_ROWS rows."""
    if single:
        sum_by_group_typed(<const float**>rows, <const float**>next_rows, count, columns, sums)
    else:
        sum_by_group_typed(<const double**>rows, <const double**>next_rows, count, columns, sums)


cdef inline intp select_typed(
    const real* row, intp count, real limit, int32_t* out, const real* next_row
) noexcept nogil:
    cdef intp start = 0, found = 0, j
    while start + SELECT_LANES <= count:
        prefetch(next_row + start)
        if real is double:
            prefetch(next_row + start + 8)
        found += append_at_most(row + start, limit, <int32_t>start, out + found)
        start += SELECT_LANES
    for j in range(start, count):
        out[found] = <int32_t>j
        found += row[j] <= limit
    return found


cdef intp select_at_most(
    const void* row, bint single, intp count, double limit, int32_t* out, const void* next_row
) noexcept nogil:
    """List the positions of the values up to `limit`, which is first rounded to the row's type.

    Meanwhile `next_row` is brought into the cache.
    """
    if single:
        return select_typed(<const float*>row, count, <float>limit, out, <const float*>next_row)
    return select_typed(<const double*>row, count, limit, out, <const double*>next_row)


cdef inline intp first_smallest_typed(const real* row, intp count) noexcept nogil:
    cdef real least[SELECT_LANES]
    cdef int32_t found[SELECT_LANES]
    cdef intp start = 0, lane, last = count - SELECT_LANES
    if last < 0:
        for lane in range(1, count):
            start = lane if row[lane] < row[start] else start
        return start
    for lane in range(SELECT_LANES):
        least[lane] = row[last + lane]  # the tail, which may overlap the rest
    while start < last:
        keep_smaller(least, row + start, SELECT_LANES)
        start += SELECT_LANES
    keep_smaller(least, least + 8, 8)
    keep_smaller(least, least + 4, 4)
    keep_smaller(least, least + 2, 2)
    keep_smaller(least, least + 1, 1)
    start = 0
    while start < count:
        if append_at_most(row + min(start, last), least[0], <int32_t>min(start, last), found):
            return found[0]
        start += SELECT_LANES
    return 0


cdef inline void keep_smaller(real* least, const real* values, intp count) noexcept nogil:
    cdef intp lane
    for lane in range(count):
        least[lane] = values[lane] if values[lane] < least[lane] else least[lane]


cdef intp first_smallest(const void* row, bint single, intp count) noexcept nogil:
    if single:
        return first_smallest_typed(<const float*>row, count)
    return first_smallest_typed(<const double*>row, count)


cdef void lower_to(
    double* least, double* owner, const double* row, intp count, double number
) noexcept nogil:
    """Where row < least: least = row, and owner = number."""
    cdef intp j
    cdef double old, old_owner
    for j in range(count):
        old, old_owner = least[j], owner[j]
        owner[j] = number if row[j] < old else old_owner
        least[j] = row[j] if row[j] < old else old
