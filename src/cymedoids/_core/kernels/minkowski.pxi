# Minkowski distances of any order, in float64. A pair's differences are divided by the largest
# of them, so that no power overflows or vanishes.

cdef enum:
    MOST_MULTIPLIED = 8  # whole orders up to this need no logarithm


cdef inline void raise_lanes(double* values, double power) noexcept nogil:
    cdef double logarithms[DOUBLE_LANES]
    cdef intp lane
    for lane in range(DOUBLE_LANES):
        logarithms[lane] = power * logarithm(values[lane])
    for lane in range(DOUBLE_LANES):
        values[lane] = exponential(logarithms[lane]) if logarithms[lane] < 700 else INFINITY
        values[lane] = values[lane] if logarithms[lane] > -700 * smaller(power, 1.0) else 0.0


cdef inline void minkowski_block(
    const Metric* metric, const double* row, const double* block, double* out
) noexcept nogil:
    cdef double largest[DOUBLE_LANES]
    cdef double inverse[DOUBLE_LANES]
    cdef double total[DOUBLE_LANES]
    cdef double gap[DOUBLE_LANES]
    cdef double term[DOUBLE_LANES]
    cdef double x, order = metric.parameters[0], scale = metric.output_scale
    cdef intp whole = <intp>order if order <= <int>MOST_MULTIPLIED and <intp>order == order else 0
    cdef intp feature, lane, _
    for lane in range(DOUBLE_LANES):
        largest[lane], total[lane] = 1e-300, 0
    for feature in range(metric.width):
        x = row[feature]
        for lane in range(DOUBLE_LANES):
            largest[lane] = larger(fabs(x - block[feature * DOUBLE_LANES + lane]), largest[lane])
    for lane in range(DOUBLE_LANES):
        inverse[lane] = 1 / largest[lane]
    for feature in range(metric.width):
        x = row[feature]
        for lane in range(DOUBLE_LANES):
            term[lane] = gap[lane] = fabs(x - block[feature * DOUBLE_LANES + lane]) * inverse[lane]
        if whole == 0:
            raise_lanes(term, order)
        for _ in range(1, whole):
            for lane in range(DOUBLE_LANES):
                term[lane] *= gap[lane]
        for lane in range(DOUBLE_LANES):
            total[lane] += term[lane]
    raise_lanes(total, 1 / order)
    for lane in range(DOUBLE_LANES):
        out[lane] = scale * (largest[lane] * total[lane])
