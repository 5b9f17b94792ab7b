# What a row of features becomes before a kernel sees it, in float64.


cdef inline void scale_row(double* row, intp count, double factor) noexcept nogil:
    cdef intp j
    for j in range(count):
        row[j] *= factor


cdef inline double sum_of_powers(const real* row, intp count, bint squares) noexcept nogil:
    cdef double partial[SUM_LANES]
    cdef double total = 0, value
    cdef intp start = 0, lane
    if count >= SUM_LANES:
        for lane in range(SUM_LANES):
            partial[lane] = 0
        while start + SUM_LANES <= count:
            for lane in range(SUM_LANES):
                value = row[start + lane]
                partial[lane] += value * (value if squares else 1.0)
            start += SUM_LANES
        for lane in range(SUM_LANES // 4):
            total += (partial[lane] + partial[lane + 8]) + (partial[lane + 16] + partial[lane + 24])
    for lane in range(start, count):
        value = row[lane]
        total += value * (value if squares else 1.0)
    return total


cdef void floats_to_unit_length(const float* row, intp n_features, float* out) noexcept nogil:
    """`out` may be the row. The squares of float32 values cannot leave the range of float64."""
    cdef double squares = sum_of_powers(row, n_features, True)
    cdef double factor = 1 / sqrt(squares) if squares != 0 else 0
    cdef intp j
    for j in range(n_features):
        out[j] = <float>(row[j] * factor)
    out[n_features] = squares == 0


cdef inline void to_unit_length(double* row, intp n_features) noexcept nogil:
    cdef double squares = sum_of_powers(row, n_features, True)
    if not 1e-280 < squares < 1e280:
        scale_row(row, n_features, 2.0 ** 600 if squares < 1 else 2.0 ** -600)
        squares = sum_of_powers(row, n_features, True)
    row[n_features] = squares == 0
    if squares != 0:
        scale_row(row, n_features, 1 / sqrt(squares))


cdef inline void centre(double* row, intp count) noexcept nogil:
    """The first value is taken off first, so that a constant row becomes exactly zero."""
    cdef double first = row[0], mean
    cdef intp j
    for j in range(count):
        row[j] -= first
    mean = sum_of_powers(row, count, False) / count
    for j in range(count):
        row[j] -= mean


cdef inline void to_sphere(double* row, double radians_per_unit) noexcept nogil:
    cdef double latitude = row[0] * radians_per_unit, longitude = row[1] * radians_per_unit
    row[0], row[1] = cos(latitude) * cos(longitude), cos(latitude) * sin(longitude)
    row[2] = sin(latitude)


cdef inline void to_shares(double* row, intp n_features) noexcept nogil:
    """Each share p of the total, then each p log p. A zero row has all in one more feature."""
    cdef double total = sum_of_powers(row, n_features, False)
    cdef intp count = n_features + 1, j
    row[n_features] = total == 0
    total += total == 0
    for j in range(count):
        row[j] /= total
    for j in range(count):
        row[count + j] = row[j] * logarithm(row[j])


cdef inline void to_series(const Metric* metric, double* row) noexcept nogil:
    """Zeros replace the padding, and the row's last value is its number of steps.

    For TIME_WARP_EDIT, each step's distance from the one before stands between them.
    """
    cdef intp count = metric.n_features, n_channels = metric.n_channels, used = count, step, j
    cdef double gap, squares
    while used > 0 and row[used - 1] != row[used - 1]:
        used -= 1
        row[used] = 0
    row[metric.width - 1] = used // n_channels
    if metric.kernel != TIME_WARP_EDIT:
        return
    for step in range(count // n_channels):
        squares = 0
        for j in range(step * n_channels, (step + 1) * n_channels):
            gap = row[j] - (row[j - n_channels] if step else 0)
            squares += gap * gap
        row[count + step] = sqrt(squares)


cdef void encode(const Metric* metric, double* row) noexcept nogil:
    """Turn a row's features into the `metric.width` values that its kernel reads, in place."""
    cdef intp count = metric.n_features
    if metric.encoding == ON_SPHERE:
        to_sphere(row, metric.input_scale)
        return
    if metric.input_scale != 1:
        scale_row(row, count, metric.input_scale)
    if metric.encoding == CENTRED_UNIT_LENGTH:
        centre(row, count)
    if metric.encoding == UNIT_LENGTH or metric.encoding == CENTRED_UNIT_LENGTH:
        to_unit_length(row, count)
    elif metric.encoding == WITH_TOTAL:
        row[count] = sum_of_powers(row, count, False)
    elif metric.encoding == SERIES:
        to_series(metric, row)
    elif metric.encoding == SHARES:
        to_shares(row, count)
