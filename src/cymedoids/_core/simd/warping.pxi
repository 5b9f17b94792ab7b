# The distances that align two series: dynamic time warping, move-split-merge (Stefan et al. 2013),
# the time warp edit distance (Marteau 2009) and optimal matching. Each lane fills the table of its
# own pair, a row at a time, and they differ in what a move through that table costs. An encoded
# row is a series of [step, channel]: see `to_series`.
#
# Optimal matching counts in indels, and takes one off for each step behind a cell. Only diagonal
# moves then cost anything, and the table's edges are zero.

cdef enum:
    STEPS_PER_POLL = 256  # one pair of long series can take seconds


cdef inline real excess(real gap, real change) noexcept nogil:
    """How far a value lies outside two others, given its differences from them."""
    return magnitude(smaller(larger(gap, smaller(change, <real>0)), larger(change, <real>0)))


cdef inline void align_row(
    FeatureKernel kernel, const Metric* metric, const real* series, intp i, intp n_channels,
    const real* block, real* costs, real* further, intp first, intp end,
    bint ragged, const real* firsts, const real* ends,
) noexcept nogil:
    """Replace the table's last row by row i, from step `first` of the lanes to before `end`.

    `costs` has a column for each step, after one for none. `further` has the last row's gaps for
    TIME_WARP_EDIT, and this row's diagonal costs for MATCHING. If the lanes are `ragged`, each has
    bounds of its own.
    """
    cdef real left[32]
    cdef real diagonal[32]
    cdef real best[32]
    cdef real gaps[32]
    cdef real last_gaps[32]
    cdef intp lanes = BLOCK_BYTES // sizeof(real), j, channel, lane
    cdef const real* step = series + i * n_channels
    cdef const real* steps
    cdef const real* earlier
    cdef real* above
    cdef real x, gap, position, never = <real>INFINITY, edge = 0 if kernel == MATCHING else never
    cdef real change = step[0] - series[max(i - 1, 0) * n_channels], deletion = 0, stiffness
    cdef real penalty = <real>(metric.input_scale * (metric.parameters[2] + metric.parameters[3]))
    if kernel == TIME_WARP_EDIT:
        deletion = series[metric.n_features + i] + penalty
        for lane in range(lanes):
            last_gaps[lane] = further[first * lanes + lane]
    for lane in range(lanes):
        left[lane], diagonal[lane] = edge, costs[first * lanes + lane]
    for lane in range(lanes):
        costs[first * lanes + lane] = edge
    for j in range(first, end):
        steps, above, x = block + j * n_channels * lanes, costs + (j + 1) * lanes, step[0]
        if kernel == WARPING:
            for lane in range(lanes):
                best[lane] = smaller(smaller(above[lane], diagonal[lane]), left[lane])
            for channel in range(n_channels):
                x = step[channel]
                for lane in range(lanes):
                    gap = x - steps[channel * lanes + lane]
                    best[lane] += gap * gap
        elif kernel == MOVE_SPLIT_MERGE:
            earlier = block + max(j - 1, 0) * n_channels * lanes
            for lane in range(lanes):
                gap = x - steps[lane]
                best[lane] = smaller(
                    smaller(
                        diagonal[lane] + magnitude(gap),
                        above[lane] + (penalty + excess(gap, change)),
                    ),
                    left[lane] + (penalty + excess(gap, earlier[lane] - steps[lane])),
                )
        elif kernel == TIME_WARP_EDIT:
            measure_gaps(step, n_channels, steps, gaps)
            stiffness = <real>(2 * metric.input_scale * metric.parameters[2] * llabs(i - j))
            earlier = block + (metric.n_features + j) * lanes
            for lane in range(lanes):
                best[lane] = smaller(
                    smaller(
                        diagonal[lane] + ((gaps[lane] + last_gaps[lane]) + stiffness),
                        above[lane] + deletion,
                    ),
                    left[lane] + (earlier[lane] + penalty),
                )
            for lane in range(lanes):
                last_gaps[lane] = further[(j + 1) * lanes + lane]
                further[(j + 1) * lanes + lane] = gaps[lane]
        else:
            for lane in range(lanes):
                best[lane] = smaller(
                    smaller(diagonal[lane] + further[j * lanes + lane], above[lane]), left[lane]
                )
        if ragged:
            position = <real>j
            for lane in range(lanes):
                best[lane] = best[lane] if position >= firsts[lane] else never
                best[lane] = best[lane] if position < ends[lane] else never
        for lane in range(lanes):
            diagonal[lane] = above[lane]
            above[lane] = left[lane] = best[lane]


cdef inline void measure_gaps(
    const real* step, intp n_channels, const real* steps, real* gaps
) noexcept nogil:
    cdef intp lanes = BLOCK_BYTES // sizeof(real), channel, lane
    cdef real x = step[0], gap
    if n_channels == 1:
        for lane in range(lanes):
            gaps[lane] = magnitude(x - steps[lane])
        return
    for lane in range(lanes):
        gaps[lane] = 0
    for channel in range(n_channels):
        x = step[channel]
        for lane in range(lanes):
            gap = x - steps[channel * lanes + lane]
            gaps[lane] += gap * gap
    for lane in range(lanes):
        gaps[lane] = root(gaps[lane])


cdef inline real* diagonal_costs(
    const Metric* metric, real state, const real* block, intp longest, real* room, real* cached
) noexcept nogil:
    """What it costs to match a state with each step of the lanes. Recent states are kept."""
    cdef intp lanes = BLOCK_BYTES // sizeof(real), slot = <intp>state % CACHED_STATES, p
    cdef real* out = room + slot * metric.width * lanes
    cdef double indel = metric.parameters[0]
    cdef real other = <real>(metric.parameters[1] / indel - 2)
    if cached[slot] == state:
        return out
    cached[slot] = state
    if metric.n_states == 0:
        for p in range(longest * lanes):
            out[p] = <real>-2 if block[p] == state else other
        return out
    for p in range(longest * lanes):
        out[p] = <real>(metric.table[<intp>state * metric.n_states + <intp>block[p]] / indel - 2)
    return out


cdef inline void align_block(
    FeatureKernel kernel, const FeatureTile* tile, const real* series, const real* block,
    intp channel, real* cached, real* out,
) noexcept nogil:
    """Add each lane's distance to `out`. Only MOVE_SPLIT_MERGE takes one channel at a time."""
    cdef const Metric* metric = tile.metric
    cdef real firsts[32]
    cdef real ends[32]
    cdef intp lanes = BLOCK_BYTES // sizeof(real), n_channels = metric.n_channels, i, lane
    cdef real* costs = <real*>tile.room
    cdef real* room = costs + metric.width * lanes
    cdef real* further = room
    cdef const real* lengths = block + (metric.width - 1) * lanes
    cdef intp length = <intp>series[metric.width - 1], window = metric.window, first, end
    cdef intp shortest = <intp>lengths[0], longest = shortest
    cdef real total
    for lane in range(lanes):
        if lengths[lane] > 0:  # not a lane past the last candidate
            shortest = min(shortest, <intp>lengths[lane])
            longest = max(longest, <intp>lengths[lane])
    for i in range((longest + 1) * lanes):
        costs[i] = 0 if kernel == MATCHING else <real>INFINITY
        if kernel == TIME_WARP_EDIT:
            further[i] = 0
    for lane in range(lanes):
        costs[lane] = 0
    # The band is widened by the difference in length, so that it holds both corners.
    for lane in range(lanes):
        firsts[lane] = <real>(1 - window - max(0, length - <intp>lengths[lane]))
        ends[lane] = <real>(window + max(0, <intp>lengths[lane] - length))
    cdef bint one_band = shortest == longest or window * n_channels >= metric.n_features
    series, block = series + channel, block + channel * lanes
    for i in range(length):
        if i % STEPS_PER_POLL == STEPS_PER_POLL - 1 and tile.stopped(tile.worker):
            return
        first = max(0, i + 1 - window - max(0, length - shortest))
        end = min(longest, i + window + max(0, longest - length))
        if kernel == MATCHING:
            further = diagonal_costs(metric, series[i], block, longest, room, cached)
        if kernel == MATCHING or (one_band and n_channels == 1):
            align_row(
                kernel, metric, series, i, 1, block, costs, further, first, end, False, firsts, ends
            )
        else:
            align_row(
                kernel, metric, series, i, n_channels, block, costs, further, first, end,
                True, firsts, ends,
            )
            for lane in range(lanes):
                firsts[lane] += 1
                ends[lane] += 1
    for lane in range(lanes):
        total = costs[<intp>lengths[lane] * lanes + lane]
        if kernel == MATCHING:
            total += length + lengths[lane]
        out[lane] += <real>metric.output_scale * (root(total) if kernel == WARPING else total)


cdef inline void align_tile(
    FeatureKernel kernel, const FeatureTile* tile, real* out
) noexcept nogil:
    cdef real cached[CACHED_STATES]
    cdef intp lanes = BLOCK_BYTES // sizeof(real), width = tile.metric.width, b, point, channel
    cdef intp n_passes = tile.metric.n_channels if kernel == MOVE_SPLIT_MERGE else 1, slot
    cdef real* distances
    for b in range(tile.n_blocks):
        for slot in range(CACHED_STATES):
            cached[slot] = -1
        for point in range(tile.n_points):
            distances = out + point * tile.out_stride + b * lanes
            memset(distances, 0, BLOCK_BYTES)
            for channel in range(n_passes):
                align_block(
                    kernel, tile, <const real*>tile.points + point * width,
                    <const real*>tile.blocks + b * lanes * width, channel, cached, distances,
                )


cdef inline void aligned_distances(FeatureKernel kernel, const FeatureTile* tile) noexcept nogil:
    if tile.single:
        align_tile(kernel, tile, <float*>tile.out)
    else:
        align_tile(kernel, tile, <double*>tile.out)


cdef void series_distances(const FeatureTile* tile) noexcept nogil:
    if tile.metric.kernel == WARPING:
        aligned_distances(WARPING, tile)
    elif tile.metric.kernel == MOVE_SPLIT_MERGE:
        aligned_distances(MOVE_SPLIT_MERGE, tile)
    elif tile.metric.kernel == TIME_WARP_EDIT:
        aligned_distances(TIME_WARP_EDIT, tile)
    else:
        align_tile(MATCHING, tile, <double*>tile.out)
