# Gower's dissimilarity, in float64: a weighted mean over the columns that count for a pair.
# The table has a GowerColumn and a weight for each column. NaN is a missing value.


cdef inline bint share_a_column(const double* row, const double* lane, intp width) noexcept nogil:
    cdef intp column
    for column in range(width):
        if row[column] + lane[column * DOUBLE_LANES] > -INFINITY:
            return True
    return False


cdef inline void gower_block(
    const Metric* metric, const double* row, const double* block, double* out
) noexcept nogil:
    cdef double total[DOUBLE_LANES]
    cdef double counted[DOUBLE_LANES]
    cdef double x, y, gap, weight, share, cap, floor
    cdef intp column, lane, n_empty = 0
    for lane in range(DOUBLE_LANES):
        total[lane] = counted[lane] = 0
    for column in range(metric.width):
        x, weight = row[column], metric.table[2 * column + 1]
        cap = DBL_MAX if metric.table[2 * column] == <int>INTERVAL_COLUMN else 1.0
        floor = 0.0 if metric.table[2 * column] == <int>ASYMMETRIC_COLUMN else -INFINITY
        for lane in range(DOUBLE_LANES):
            y = block[column * DOUBLE_LANES + lane]
            gap = fabs(x - y)
            share = weight if x + y > floor else 0.0  # NaN fails both comparisons
            total[lane] += share * (gap if gap < cap else cap)
            counted[lane] += share
    for lane in range(DOUBLE_LANES):
        out[lane] = total[lane] / counted[lane]
        n_empty += counted[lane] == 0
    if n_empty == 0:
        return
    # Rows that agree on absences alone are equal; rows with nothing to compare are far apart.
    for lane in range(DOUBLE_LANES):
        if out[lane] != out[lane]:
            out[lane] = not share_a_column(row, block + lane, metric.width)
