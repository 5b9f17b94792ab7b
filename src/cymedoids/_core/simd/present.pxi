# The Euclidean distance over the features that both rows have, scaled up to all of them, in
# float64. The parameters say whether to square it, and what it is if the rows share none.


cdef inline void present_block(
    const Metric* metric, const double* row, const double* block, double* out
) noexcept nogil:
    cdef double total[DOUBLE_LANES]
    cdef double count[DOUBLE_LANES]
    cdef double x, gap, distance, width = metric.width, scale = metric.output_scale
    cdef double squared = metric.parameters[0], unshared = metric.parameters[1]
    cdef intp feature, lane
    for lane in range(DOUBLE_LANES):
        total[lane] = count[lane] = 0
    for feature in range(metric.width):
        x = row[feature]
        for lane in range(DOUBLE_LANES):
            gap = x - block[feature * DOUBLE_LANES + lane]
            count[lane] += 1.0 if gap == gap else 0.0
            gap = gap if gap == gap else 0.0
            total[lane] += gap * gap
    for lane in range(DOUBLE_LANES):
        distance = scale * sqrt(total[lane] * width / larger(count[lane], 1.0))
        distance = distance if count[lane] > 0 else unshared
        total[lane] = distance * (distance if squared else 1.0)
    for lane in range(DOUBLE_LANES):
        out[lane] = total[lane]
