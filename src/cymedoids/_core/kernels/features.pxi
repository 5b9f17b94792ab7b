# Distances between rows of features. Lanes run across candidates, and every pair goes through the
# same operations in the same order, so its distance does not depend on the tile that it is in.
# Differences are taken first: the dot-product form would cancel on data far from the origin.

cdef extern from "<math.h>" nogil:
    float sqrtf(float)
    float fabsf(float)


cdef inline real root(real x) noexcept nogil:
    if real is float:
        return sqrtf(x)
    else:
        return sqrt(x)


cdef inline real magnitude(real x) noexcept nogil:
    if real is float:
        return fabsf(x)
    else:
        return fabs(x)


cdef inline real add_feature(FeatureKernel kernel, real total, real x, real y) noexcept nogil:
    if kernel == ABSOLUTES:
        return total + magnitude(x - y)
    return total + (x - y) * (x - y)


cdef inline real finish(FeatureKernel kernel, real total) noexcept nogil:
    return root(total) if kernel == ROOT_OF_SQUARES else total


cdef inline void block_distances(
    FeatureKernel kernel, const Metric* metric, const real* points, intp n_points,
    const real* block, real* out, intp out_stride,
) noexcept nogil:
    cdef real total[BLOCK_ROWS][32]
    cdef intp lanes = BLOCK_BYTES // sizeof(real), width = metric.width, feature, point, lane
    cdef real x, scale = <real>metric.output_scale
    for point in range(n_points):
        for lane in range(lanes):
            total[point][lane] = 0
    for feature in range(width):
        for point in range(n_points):
            x = points[point * width + feature]
            for lane in range(lanes):
                total[point][lane] = add_feature(
                    kernel, total[point][lane], x, block[feature * lanes + lane]
                )
    for point in range(n_points):
        for lane in range(lanes):
            out[point * out_stride + lane] = scale * finish(kernel, total[point][lane])


cdef inline void tile_distances(
    FeatureKernel kernel, const FeatureTile* tile, real* out
) noexcept nogil:
    cdef intp lanes = BLOCK_BYTES // sizeof(real), width = tile.metric.width, b, point
    cdef const real* points = <const real*>tile.points
    cdef const real* block
    for b in range(tile.n_blocks):
        block = <const real*>tile.blocks + b * lanes * width
        point = 0
        while point + BLOCK_ROWS <= tile.n_points:
            block_distances(
                kernel, tile.metric, points + point * width, BLOCK_ROWS, block,
                out + point * tile.out_stride + b * lanes, tile.out_stride,
            )
            point += BLOCK_ROWS
        while point < tile.n_points:
            block_distances(
                kernel, tile.metric, points + point * width, 1, block,
                out + point * tile.out_stride + b * lanes, tile.out_stride,
            )
            point += 1


cdef inline void summed_distances(FeatureKernel kernel, const FeatureTile* tile) noexcept nogil:
    if tile.single:
        tile_distances(kernel, tile, <float*>tile.out)
    else:
        tile_distances(kernel, tile, <double*>tile.out)


cdef void feature_distances(const FeatureTile* tile) noexcept nogil:
    cdef FeatureKernel kernel = tile.metric.kernel
    if kernel == SQUARES:
        summed_distances(SQUARES, tile)
    elif kernel == ROOT_OF_SQUARES:
        summed_distances(ROOT_OF_SQUARES, tile)
    elif kernel == ABSOLUTES:
        summed_distances(ABSOLUTES, tile)
    elif kernel == GOWER:
        gower_distances(tile)
    elif kernel == PATTERNS:
        pattern_distances(tile)


cdef inline void scale_row(double* row, intp count, double factor) noexcept nogil:
    cdef intp j
    for j in range(count):
        row[j] *= factor


cdef inline double sum_of_squares(const double* row, intp count) noexcept nogil:
    cdef double partial[SUM_LANES]
    cdef double total = 0
    cdef intp start = 0, lane
    if count >= SUM_LANES:
        for lane in range(SUM_LANES):
            partial[lane] = 0
        while start + SUM_LANES <= count:
            for lane in range(SUM_LANES):
                partial[lane] += row[start + lane] * row[start + lane]
            start += SUM_LANES
        for lane in range(SUM_LANES):
            total += partial[lane]
    for lane in range(start, count):
        total += row[lane] * row[lane]
    return total


cdef inline void to_unit_length(double* row, intp n_features) noexcept nogil:
    cdef double squares = sum_of_squares(row, n_features)
    if not 1e-280 < squares < 1e280:
        scale_row(row, n_features, 2.0 ** 600 if squares < 1 else 2.0 ** -600)
        squares = sum_of_squares(row, n_features)
    row[n_features] = squares == 0
    if squares != 0:
        scale_row(row, n_features, 1 / sqrt(squares))


cdef void encode(const Metric* metric, double* row, intp n_features) noexcept nogil:
    """Turn `n_features` values into the `metric.width` that its kernel reads, in place."""
    if metric.encoding == UNIT_LENGTH:
        to_unit_length(row, n_features)
    else:
        scale_row(row, n_features, metric.input_scale)
