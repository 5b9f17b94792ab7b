# Dynamic time warping: the root of the least sum of squared differences along a warping path.
# An encoded row is a series of [step, channel], padded with zeros, and then its number of steps.
# Each lane fills the table of its own pair, a row at a time.

cdef enum:
    STEPS_PER_POLL = 256  # one pair of long series can take seconds


cdef inline void warp_row(
    const real* step, intp n_channels, const real* block, real* costs, intp first, intp end,
    bint ragged, const real* firsts, const real* ends,
) noexcept nogil:
    """Replace the table's last row by the next, from step `first` of the lanes to before `end`.

    `costs` has a column for each step, after one for none. If the lanes are `ragged`, each has
    bounds of its own.
    """
    cdef real left[32]
    cdef real diagonal[32]
    cdef real best[32]
    cdef intp lanes = BLOCK_BYTES // sizeof(real), j, channel, lane
    cdef real x, gap, above, position, never = <real>INFINITY
    for lane in range(lanes):
        left[lane], diagonal[lane] = never, costs[first * lanes + lane]
    for lane in range(lanes):
        costs[first * lanes + lane] = never
    for j in range(first, end):
        for lane in range(lanes):
            above = costs[(j + 1) * lanes + lane]
            best[lane] = smaller(smaller(above, diagonal[lane]), left[lane])
            diagonal[lane] = above
        for channel in range(n_channels):
            x = step[channel]
            for lane in range(lanes):
                gap = x - block[(j * n_channels + channel) * lanes + lane]
                best[lane] += gap * gap
        if ragged:
            position = <real>j
            for lane in range(lanes):
                best[lane] = best[lane] if position >= firsts[lane] else never
                best[lane] = best[lane] if position < ends[lane] else never
        for lane in range(lanes):
            costs[(j + 1) * lanes + lane] = left[lane] = best[lane]


cdef inline void warp_block(
    const FeatureTile* tile, const real* series, const real* block, real* out
) noexcept nogil:
    cdef const Metric* metric = tile.metric
    cdef real* costs = <real*>tile.room
    cdef real firsts[32]
    cdef real ends[32]
    cdef intp lanes = BLOCK_BYTES // sizeof(real), n_channels = metric.n_channels, i, lane
    cdef const real* lengths = block + (metric.width - 1) * lanes
    cdef intp length = <intp>series[metric.width - 1], window = metric.window, first, end
    cdef intp shortest = <intp>lengths[0], longest = shortest
    for lane in range(lanes):
        if lengths[lane] > 0:  # not a lane past the last candidate
            shortest = min(shortest, <intp>lengths[lane])
            longest = max(longest, <intp>lengths[lane])
    for i in range((longest + 1) * lanes):
        costs[i] = <real>INFINITY
    for lane in range(lanes):
        costs[lane] = 0
    # The band is widened by the difference in length, so that it holds both corners.
    for lane in range(lanes):
        firsts[lane] = <real>(1 - window - max(0, length - <intp>lengths[lane]))
        ends[lane] = <real>(window + max(0, <intp>lengths[lane] - length))
    for i in range(length):
        if i % STEPS_PER_POLL == STEPS_PER_POLL - 1 and tile.stopped(tile.worker):
            return
        first = max(0, i + 1 - window - max(0, length - shortest))
        end = min(longest, i + window + max(0, longest - length))
        if shortest == longest and n_channels == 1:
            warp_row(series + i, 1, block, costs, first, end, False, firsts, ends)
        else:
            warp_row(
                series + i * n_channels, n_channels, block, costs, first, end, True, firsts, ends
            )
            for lane in range(lanes):
                firsts[lane] += 1
                ends[lane] += 1
    for lane in range(lanes):
        out[lane] = <real>metric.output_scale * root(costs[<intp>lengths[lane] * lanes + lane])


cdef inline void warp_tile(const FeatureTile* tile, real* out) noexcept nogil:
    cdef intp lanes = BLOCK_BYTES // sizeof(real), width = tile.metric.width, b, point
    for b in range(tile.n_blocks):
        for point in range(tile.n_points):
            warp_block(
                tile, <const real*>tile.points + point * width,
                <const real*>tile.blocks + b * lanes * width,
                out + point * tile.out_stride + b * lanes,
            )


cdef void warping_distances(const FeatureTile* tile) noexcept nogil:
    if tile.single:
        warp_tile(tile, <float*>tile.out)
    else:
        warp_tile(tile, <double*>tile.out)
