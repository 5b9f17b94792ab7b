# Distances between rows of features. Lanes run across candidates, and every pair goes through the
# same operations in the same order, so its distance does not depend on the tile that it is in.
# Differences are taken first: the dot-product form would cancel on data far from the origin.


cdef inline real add_feature(FeatureKernel kernel, real total, real x, real y) noexcept nogil:
    cdef real size = magnitude(x) + magnitude(y)
    if sums_absolutes(kernel):
        return total + magnitude(x - y)
    if kernel == LARGEST:
        return larger(total, magnitude(x - y))
    if kernel == RATIOS:
        return total + magnitude(x - y) / (size + (<real>1 if size == 0 else <real>0))
    if kernel == MISMATCHES:
        return total + (<real>1 if x != y else <real>0)
    return total + (x - y) * (x - y)


cdef inline bint has_totals(FeatureKernel kernel) noexcept nogil:
    return kernel == TANIMOTO or kernel == BRAY_CURTIS


cdef inline real share_of_totals(FeatureKernel kernel, real differences, real both) noexcept nogil:
    """From Σ|x - y| and Σ(x + y). Tanimoto's is 1 - Σmin / Σmax."""
    both += <real>1 if both == 0 else <real>0
    if kernel == TANIMOTO:
        return (differences + differences) / (both + differences)
    return differences / both


cdef inline real finish(FeatureKernel kernel, real total, intp width, real both) noexcept nogil:
    """`both` adds the two rows' last values."""
    if has_totals(kernel):
        return share_of_totals(kernel, total, both)
    if kernel == MISMATCHES:
        return total / <real>width
    return root(total) if kernel == ROOT_OF_SQUARES else total


cdef inline void block_distances(
    FeatureKernel kernel, const Metric* metric, const real* points, intp n_points,
    const real* block, real* out, intp out_stride, const char* ahead, intp ahead_step,
) noexcept nogil:
    cdef real total[BLOCK_ROWS][32]
    cdef intp lanes = BLOCK_BYTES // sizeof(real), width = metric.width, feature, point, lane
    cdef real x, scale = <real>metric.output_scale
    for point in range(n_points):
        for lane in range(lanes):
            total[point][lane] = 0
    for feature in range(width - has_totals(kernel)):
        prefetch(ahead + feature * ahead_step)
        for point in range(n_points):
            x = points[point * width + feature]
            for lane in range(lanes):
                total[point][lane] = add_feature(
                    kernel, total[point][lane], x, block[feature * lanes + lane]
                )
    for point in range(n_points):
        x = points[point * width + width - 1]
        for lane in range(lanes):
            out[point * out_stride + lane] = scale * finish(
                kernel, total[point][lane], width, x + block[(width - 1) * lanes + lane]
            )


cdef inline void tile_distances(
    FeatureKernel kernel, const FeatureTile* tile, real* out
) noexcept nogil:
    cdef intp lanes = BLOCK_BYTES // sizeof(real), width = tile.metric.width, b, point
    cdef const real* points = <const real*>tile.points
    cdef const real* block
    cdef const char* ahead
    # Each group of points brings its share of the next block in from memory.
    cdef intp step = min(64, ceil_div(BLOCK_BYTES * BLOCK_ROWS, tile.n_points))
    for b in range(tile.n_blocks):
        block = <const real*>tile.blocks + b * lanes * width
        ahead = <const char*>(block + lanes * width)
        point = 0
        while point + BLOCK_ROWS <= tile.n_points:
            block_distances(
                kernel, tile.metric, points + point * width, BLOCK_ROWS, block,
                out + point * tile.out_stride + b * lanes, tile.out_stride, ahead, step,
            )
            ahead += step * width
            point += BLOCK_ROWS
        while point < tile.n_points:
            block_distances(
                kernel, tile.metric, points + point * width, 1, block,
                out + point * tile.out_stride + b * lanes, tile.out_stride, ahead, 0,
            )
            point += 1


cdef inline void summed_distances(FeatureKernel kernel, const FeatureTile* tile) noexcept nogil:
    if tile.single:
        tile_distances(kernel, tile, <float*>tile.out)
    else:
        tile_distances(kernel, tile, <double*>tile.out)


cdef inline void blockwise_distances(FeatureKernel kernel, const FeatureTile* tile) noexcept nogil:
    """The float64 kernels that take one row against one block."""
    cdef const Metric* metric = tile.metric
    cdef const double* row
    cdef const double* block
    cdef double* out
    cdef intp point, b
    for b in range(tile.n_blocks):
        block = <const double*>tile.blocks + b * DOUBLE_LANES * metric.width
        for point in range(tile.n_points):
            row = <const double*>tile.points + point * metric.width
            out = <double*>tile.out + point * tile.out_stride + b * DOUBLE_LANES
            if kernel == GOWER:
                gower_block(metric, row, block, out)
            elif kernel == JENSEN_SHANNON:
                divergence_block(metric, row, block, out)
            elif kernel == PRESENT_SQUARES:
                present_block(metric, row, block, out)
            elif kernel == HAMMING_PLANES:
                planes_block(metric, row, block, out)
            elif kernel == POWERS:
                minkowski_block(metric, row, block, out)
            else:
                haversine_block(metric, row, block, out)


cdef void feature_distances(const FeatureTile* tile) noexcept nogil:
    cdef FeatureKernel kernel = tile.metric.kernel
    if kernel == SQUARES:
        summed_distances(SQUARES, tile)
    elif kernel == ROOT_OF_SQUARES:
        summed_distances(ROOT_OF_SQUARES, tile)
    elif kernel == ABSOLUTES:
        summed_distances(ABSOLUTES, tile)
    elif kernel == LARGEST:
        summed_distances(LARGEST, tile)
    elif kernel == RATIOS:
        summed_distances(RATIOS, tile)
    elif kernel == MISMATCHES:
        summed_distances(MISMATCHES, tile)
    elif kernel == TANIMOTO:
        tile_distances(TANIMOTO, tile, <double*>tile.out)
    elif kernel == BRAY_CURTIS:
        summed_distances(BRAY_CURTIS, tile)
    elif kernel == JENSEN_SHANNON:
        blockwise_distances(JENSEN_SHANNON, tile)
    elif kernel == PRESENT_SQUARES:
        blockwise_distances(PRESENT_SQUARES, tile)
    elif kernel == POWERS:
        blockwise_distances(POWERS, tile)
    elif kernel == GREAT_CIRCLE:
        blockwise_distances(GREAT_CIRCLE, tile)
    elif kernel == HAMMING_PLANES:
        blockwise_distances(HAMMING_PLANES, tile)
    elif tile.metric.encoding == BITS:
        table.bit_distances(tile)
    elif kernel == GOWER:
        blockwise_distances(GOWER, tile)
    elif tile.metric.encoding == SERIES:
        series_distances(tile)
    elif kernel == PATTERNS:
        pattern_distances(tile)
