# Sums down the columns of a tile, and along its rows.

cdef enum:
    SUM_LANES = 32
    BAND_PIECE = 32


cdef inline void accumulate_lanes(
    const real** rows, const void** next_rows, intp start, intp lanes,
    const Term* terms, intp n_terms,
    bint both, double* up_to_first, double* first_to_second, Watch* watch,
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
        watch_values(watch, row, lanes)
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


cdef inline bint accumulate_typed(
    const real** rows, const void** ahead, intp count, const Term* terms, intp n_terms,
    bint both, double* low, double* high,
) noexcept nogil:
    cdef intp start = 0
    cdef Watch watch, tail  # a loop of unknown length would keep the first out of registers
    start_watch(&watch)
    start_watch(&tail)
    while start + SUM_LANES <= count:
        accumulate_lanes(rows, ahead, start, SUM_LANES, terms, n_terms, both, low, high, &watch)
        start += SUM_LANES
    if start < count:
        accumulate_lanes(rows, ahead, start, count - start, terms, n_terms, both, low, high, &tail)
    return has_doubts(&watch, real is float) | has_doubts(&tail, real is float)


cdef bint accumulate(
    const void** rows, const void** next_rows, bint single, intp count,
    const Term* terms, intp n_terms, double* low, double* high,
) noexcept nogil:
    """For each term and each x = rows[term.row][j], in float64:

    low[j] += weight * min(x, first)
    high[j] += weight * (min(x, second) - min(x, first)), unless `high` is NULL

    Returns whether some x may not be a valid distance.
    """
    cdef const float** singles = <const float**>rows
    cdef const double** doubles = <const double**>rows
    if single and high != NULL:
        return accumulate_typed(singles, next_rows, count, terms, n_terms, True, low, high)
    if single:
        return accumulate_typed(singles, next_rows, count, terms, n_terms, False, low, high)
    if high != NULL:
        return accumulate_typed(doubles, next_rows, count, terms, n_terms, True, low, high)
    return accumulate_typed(doubles, next_rows, count, terms, n_terms, False, low, high)


cdef inline void add_column(const real* values, const Term* column, double* sums) noexcept nogil:
    cdef double totals[BAND_ROWS]
    cdef double* group = sums + column.group * BAND_ROWS
    cdef intp r
    for r in range(BAND_ROWS):
        totals[r] = group[r] + column.weight * values[r]
    for r in range(BAND_ROWS):
        group[r] = totals[r]


cdef inline bint sum_by_group_typed(
    const real** rows, const real** next_rows, intp count, const Term* columns, double* sums
) noexcept nogil:
    cdef real turned[BAND_PIECE * BAND_ROWS]
    cdef intp side = 32 // sizeof(real), start = 0, j, r
    cdef Watch watch
    start_watch(&watch)
    while start + BAND_PIECE <= count:
        for r in range(BAND_ROWS):
            watch_values(&watch, rows[r] + start, BAND_PIECE)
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
            turned[r] = turned[BAND_ROWS + r] = rows[r][j]
        watch_values(&watch, turned, 2 * BAND_ROWS)
        add_column(turned, columns + j, sums)
    return has_doubts(&watch, real is float)


cdef bint sum_by_group(
    const void** rows, const void** ahead, bint single, intp count,
    const Term* columns, double* sums,
) noexcept nogil:
    """sums[columns[j].group, r] += columns[j].weight * rows[r][j], for BAND_ROWS rows.

    Returns whether some value may not be a valid distance.
    """
    if single:
        return sum_by_group_typed(<const float**>rows, <const float**>ahead, count, columns, sums)
    return sum_by_group_typed(<const double**>rows, <const double**>ahead, count, columns, sums)
