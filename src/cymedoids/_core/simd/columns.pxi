# Whole columns of distances, with lanes across the points.

cdef enum:
    STAND_LANES = 32


cdef inline bint is_affected(
    const real* second, const real* leaving, const real* entering, intp lanes
) noexcept nogil:
    cdef int32_t count = 0
    cdef intp lane
    for lane in range(lanes):
        count += smaller(leaving[lane], entering[lane]) <= second[lane]
    return count


cdef inline void rank_lanes(
    const Nearest* nearest, const real** columns, intp k, intp start, intp lanes
) noexcept nogil:
    cdef real first[STAND_LANES]
    cdef real second[STAND_LANES]
    cdef real slots[STAND_LANES]
    cdef real marks[STAND_LANES]
    cdef real number
    cdef const real* column
    cdef intp slot, lane
    for lane in range(lanes):
        first[lane], second[lane], slots[lane] = INFINITY, INFINITY, 0
    for slot in range(k):
        column, number = columns[slot] + start, <real>slot
        # In one loop, or with a plain choice, GCC would branch on the related conditions.
        for lane in range(lanes):
            marks[lane] = number if column[lane] < first[lane] else 0
        for lane in range(lanes):
            slots[lane] = larger(marks[lane], slots[lane])
        for lane in range(lanes):
            marks[lane] = larger(column[lane], first[lane])
        keep_smaller(second, marks, lanes)
        keep_smaller(first, column, lanes)
    for lane in range(lanes):
        (<real*>nearest.first)[start + lane] = first[lane]
    for lane in range(lanes):
        (<real*>nearest.second)[start + lane] = second[lane]
    for lane in range(lanes):
        (<real*>nearest.slots)[start + lane] = slots[lane]


cdef inline void rank_typed(
    const Nearest* nearest, const real** columns, intp k, intp start, intp end,
    const real* leaving, const real* entering,
) noexcept nogil:
    while start + STAND_LANES <= end:
        if leaving == NULL or is_affected(
            <const real*>nearest.second + start, leaving + start, entering + start, STAND_LANES
        ):
            rank_lanes(nearest, columns, k, start, STAND_LANES)
        start += STAND_LANES
    if start < end:
        rank_lanes(nearest, columns, k, start, end - start)


cdef void rank_columns(
    const Nearest* nearest, const void** columns, intp k, Picks points,
    const void* leaving, const void* entering,
) noexcept nogil:
    """Find the two nearest of k columns for a span of points, the first column on a tie.

    If only one column has changed, from `leaving` to `entering`, points that cannot be affected
    are skipped.
    """
    cdef intp start = points.first, end = points.first + points.count
    if nearest.single:
        rank_typed(
            nearest, <const float**>columns, k, start, end,
            <const float*>leaving, <const float*>entering,
        )
    else:
        rank_typed(
            nearest, <const double**>columns, k, start, end,
            <const double*>leaving, <const double*>entering,
        )


cdef inline void without_typed(
    const Nearest* nearest, intp count, real slot, real* out
) noexcept nogil:
    cdef const real* first = <const real*>nearest.first
    cdef const real* second = <const real*>nearest.second
    cdef const real* slots = <const real*>nearest.slots
    cdef real stays, moves
    cdef intp point
    for point in range(count):
        stays, moves = first[point], second[point]
        out[point] = moves if slots[point] == slot else stays


cdef void costs_without(const Nearest* nearest, intp count, intp slot, void* out) noexcept nogil:
    """Each point's distance to the nearest column but one."""
    if nearest.single:
        without_typed(nearest, count, <float>slot, <float*>out)
    else:
        without_typed(nearest, count, <double>slot, <double*>out)


cdef inline double sum_smaller_typed(
    const real* costs, const real* column, const double* weights, intp count
) noexcept nogil:
    cdef double totals[SUM_LANES]
    cdef double x, total = 0
    cdef intp start = 0, lane
    for lane in range(SUM_LANES):
        totals[lane] = 0
    while start + SUM_LANES <= count:
        for lane in range(SUM_LANES):
            x = smaller(column[start + lane], costs[start + lane])
            totals[lane] += x if weights == NULL else weights[start + lane] * x
        start += SUM_LANES
    for lane in range(8):
        total += (totals[lane] + totals[lane + 8]) + (totals[lane + 16] + totals[lane + 24])
    for lane in range(start, count):
        x = smaller(column[lane], costs[lane])
        total += x if weights == NULL else weights[lane] * x
    return total


cdef double sum_smaller(
    const void* costs, const void* column, bint single, const double* weights, intp count
) noexcept nogil:
    """The sum of weight * min(cost, distance), in float64. `weights` is NULL for ones."""
    if single and weights == NULL:
        return sum_smaller_typed(<const float*>costs, <const float*>column, NULL, count)
    if single:
        return sum_smaller_typed(<const float*>costs, <const float*>column, weights, count)
    if weights == NULL:
        return sum_smaller_typed(<const double*>costs, <const double*>column, NULL, count)
    return sum_smaller_typed(<const double*>costs, <const double*>column, weights, count)
