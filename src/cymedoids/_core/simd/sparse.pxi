# The inner loops of distances between sparse rows; `sparse.pyx` has the rest.

cdef enum:
    MOST_CANCELLED = 4096  # a difference this much smaller than its terms has lost too many digits


cdef inline double add_shared(FeatureKernel form, double total, double x, double y) noexcept nogil:
    if form == JENSEN_SHANNON:
        return total + shared_entropy(x, y)
    if form == ABSOLUTES:
        return total + ((fabs(x) + fabs(y)) - fabs(x - y))
    return total + x * y


cdef inline void sum_shared(
    FeatureKernel form, const SparseIndex* index, const int32_t* slots, const double* values,
    intp count, double* sums,
) noexcept nogil:
    cdef const int32_t* lanes
    cdef const double* others
    cdef intp s, e, first, n_entries
    cdef double x
    memset(sums, 0, index.n_lanes * sizeof(double))
    for s in range(count):
        x, first = values[s], index.starts[slots[s]]
        n_entries = index.starts[slots[s] + 1] - first
        lanes, others = index.lanes + first, index.values + first
        if n_entries == index.n_lanes:
            for e in range(n_entries):
                sums[e] = add_shared(form, sums[e], x, others[e])
        else:
            for e in range(n_entries):
                sums[lanes[e]] = add_shared(form, sums[lanes[e]], x, others[e])


cdef inline bint subtract_shared(
    FeatureKernel kernel, const SparseIndex* index, double total, double scale, double* sums
) noexcept nogil:
    cdef const double* totals = index.totals
    cdef int64_t n_cancelled = 0
    cdef double both, gap
    cdef intp lane
    for lane in range(index.n_lanes):
        both = total + totals[lane]
        gap = both - (1 if sums_absolutes(kernel) else 2) * sums[lane]
        if kernel == JENSEN_SHANNON:
            gap = 0.5 * (M_LN2 * both - sums[lane])
        if kernel == JACCARD_BITS or kernel == DICE_BITS:
            both = both if kernel == DICE_BITS else gap + sums[lane]
            sums[lane] = gap / larger(both, 1.0)
            continue
        if has_totals(kernel):
            sums[lane] = share_of_totals(kernel, gap, both)
        elif kernel == ROOT_OF_SQUARES or kernel == JENSEN_SHANNON:
            sums[lane] = scale * sqrt(fabs(gap))
        else:
            sums[lane] = scale * gap
        sums[lane] = -1.0 if MOST_CANCELLED * gap < both else sums[lane]
        n_cancelled += MOST_CANCELLED * gap < both
    return n_cancelled != 0


cdef bint sparse_distances(
    FeatureKernel kernel, const SparseIndex* index, const int32_t* slots, const double* values,
    intp count, double total, double scale, double* out,
) noexcept nogil:
    """From a row, which has `values` in `slots` and its own `total`, to each lane.

    Returns whether some are -1, which marks those that lost too many digits.
    """
    if kernel == JENSEN_SHANNON:
        sum_shared(JENSEN_SHANNON, index, slots, values, count, out)
        return subtract_shared(JENSEN_SHANNON, index, total, scale, out)
    if sums_absolutes(kernel):
        sum_shared(ABSOLUTES, index, slots, values, count, out)
    else:
        sum_shared(SQUARES, index, slots, values, count, out)
    if kernel == ABSOLUTES:
        return subtract_shared(ABSOLUTES, index, total, scale, out)
    if kernel == TANIMOTO:
        return subtract_shared(TANIMOTO, index, total, scale, out)
    if kernel == BRAY_CURTIS:
        return subtract_shared(BRAY_CURTIS, index, total, scale, out)
    if kernel == JACCARD_BITS:
        return subtract_shared(JACCARD_BITS, index, total, scale, out)
    if kernel == DICE_BITS:
        return subtract_shared(DICE_BITS, index, total, scale, out)
    if kernel == ROOT_OF_SQUARES:
        return subtract_shared(ROOT_OF_SQUARES, index, total, scale, out)
    return subtract_shared(SQUARES, index, total, scale, out)
