# Minkowski distances of any order, in float64. A pair's differences are divided by the largest
# of them, so that no power overflows or vanishes.

cdef enum:
    RAISED_FEATURES = 8  # at once
    RAISED_VALUES = RAISED_FEATURES * DOUBLE_LANES


cdef void raise_values(double* values, intp count, double power) noexcept nogil:
    """Two long loops keep more of these chains in flight than one would."""
    cdef double logarithms[RAISED_VALUES]
    cdef double value
    cdef intp p
    for p in range(count):
        logarithms[p] = power * logarithm(values[p])
    for p in range(count):
        value = exponential(logarithms[p]) if logarithms[p] < 700 else INFINITY
        values[p] = value if logarithms[p] > -700 * smaller(power, 1.0) else 0.0


cdef void multiply_out(double* values, intp count, intp power) noexcept nogil:
    cdef double value, square, fourth
    cdef intp p
    for p in range(count):
        value = values[p]
        square = value * value
        fourth = square * square
        values[p] = (
            (value if power & 1 else 1.0) * (square if power & 2 else 1.0)
            * (fourth if power & 4 else 1.0) * (fourth * fourth if power & 8 else 1.0)
        )


cdef inline void minkowski_block(
    const Metric* metric, const double* row, const double* block, double* out
) noexcept nogil:
    cdef double largest[DOUBLE_LANES]
    cdef double inverse[DOUBLE_LANES]
    cdef double total[DOUBLE_LANES]
    cdef double terms[RAISED_VALUES]
    cdef double x, order = metric.parameters[0], scale = metric.output_scale
    cdef intp first = 0, count, feature, lane
    for lane in range(DOUBLE_LANES):
        largest[lane], total[lane] = 1e-300, 0
    for feature in range(metric.width):
        x = row[feature]
        for lane in range(DOUBLE_LANES):
            largest[lane] = larger(fabs(x - block[feature * DOUBLE_LANES + lane]), largest[lane])
    for lane in range(DOUBLE_LANES):
        inverse[lane] = 1 / largest[lane]
    while first < metric.width:
        count = min(<intp>RAISED_FEATURES, metric.width - first)
        for feature in range(count):
            x = row[first + feature]
            for lane in range(DOUBLE_LANES):
                terms[feature * DOUBLE_LANES + lane] = inverse[lane] * fabs(
                    x - block[(first + feature) * DOUBLE_LANES + lane]
                )
        if order <= <int>MOST_MULTIPLIED and <intp>order == order:
            multiply_out(terms, count * DOUBLE_LANES, <intp>order)
        else:
            raise_values(terms, count * DOUBLE_LANES, order)
        for feature in range(count):
            for lane in range(DOUBLE_LANES):
                total[lane] += terms[feature * DOUBLE_LANES + lane]
        first += count
    raise_values(total, DOUBLE_LANES, 1 / order)
    for lane in range(DOUBLE_LANES):
        out[lane] = scale * (largest[lane] * total[lane])
