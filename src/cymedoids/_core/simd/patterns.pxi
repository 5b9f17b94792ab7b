# The distance between interval patterns, in float64. A row is the support, the number of
# attributes, and each attribute's low and high end, both zero where the pattern lacks it.
# Ratios are divided out, not multiplied by reciprocals, so that equal ratios tie exactly.

cdef enum:
    PATTERN_LANES = BLOCK_BYTES // 8
    PATTERN_HEAD = 2  # values before the first interval


cdef inline void pattern_block(
    const double* pattern, intp width, const double* block, double w, double* out
) noexcept nogil:
    cdef double agreement[PATTERN_LANES]
    cdef double n_either[PATTERN_LANES]
    cdef double result[PATTERN_LANES]
    cdef const double* lows
    cdef const double* highs
    cdef double low, high, length, overlap, support = pattern[0]
    # Given constants, GCC splits the loop into cases and divides in each; these it cannot fold.
    cdef double zero = w - w, tiny = zero + 2.3e-308
    cdef intp lane, column = PATTERN_HEAD
    for lane in range(PATTERN_LANES):
        agreement[lane], n_either[lane] = 0, pattern[1] + block[PATTERN_LANES + lane]
    while column < width and w < 1:
        low, high = pattern[column], pattern[column + 1]
        lows, highs = block + column * PATTERN_LANES, block + (column + 1) * PATTERN_LANES
        column += 2
        if low == high:
            continue
        for lane in range(PATTERN_LANES):
            length = highs[lane] - lows[lane]
            overlap = larger(smaller(high, highs[lane]) - larger(low, lows[lane]), zero)
            n_either[lane] -= 1.0 if length > 0 else 0.0
            agreement[lane] += overlap / larger(smaller(high - low, length), tiny)
    for lane in range(PATTERN_LANES):
        result[lane] = 0
    if w < 1:
        for lane in range(PATTERN_LANES):
            result[lane] = (1 - w) * (1 - agreement[lane] / n_either[lane])
    if w > 0:
        for lane in range(PATTERN_LANES):
            result[lane] += w * (fabs(support - block[lane]) / larger(support, block[lane]))
    for lane in range(PATTERN_LANES):
        out[lane] = result[lane]


cdef void pattern_distances(const FeatureTile* tile) noexcept nogil:
    cdef intp width = tile.metric.width, point, b
    cdef double w = tile.metric.parameters[0]
    # One pattern at a time, so that the branches on its attributes are predicted.
    for point in range(tile.n_points):
        for b in range(tile.n_blocks):
            pattern_block(
                <const double*>tile.points + point * width, width,
                <const double*>tile.blocks + b * PATTERN_LANES * width, w,
                <double*>tile.out + point * tile.out_stride + b * PATTERN_LANES,
            )
