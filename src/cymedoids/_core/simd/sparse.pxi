# The inner loops of distances between sparse rows; `sparse.pyx` has the rest.


cdef inline double add_shared(bint absolute, double total, double x, double y) noexcept nogil:
    if absolute:
        return total + ((fabs(x) + fabs(y)) - fabs(x - y))
    return total + x * y


cdef inline void sum_shared(
    bint absolute, const SparseIndex* index, const int32_t* slots, const double* values,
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
                sums[e] = add_shared(absolute, sums[e], x, others[e])
        else:
            for e in range(n_entries):
                sums[lanes[e]] = add_shared(absolute, sums[lanes[e]], x, others[e])


cdef inline bint subtract_shared(
    FeatureKernel kernel, const SparseIndex* index, double total, double scale, double* sums
) noexcept nogil:
    cdef const double* totals = index.totals
    cdef int64_t n_cancelled = 0
    cdef double both, gap
    cdef intp lane
    for lane in range(index.n_lanes):
        both = total + totals[lane]
        gap = both - (1 if kernel == ABSOLUTES or kernel == TANIMOTO else 2) * sums[lane]
        if kernel == JACCARD_BITS:
            sums[lane] = gap / (gap + sums[lane] + (1.0 if both == 0 else 0.0))
        else:
            sums[lane] = scale * (sqrt(fabs(gap)) if kernel == ROOT_OF_SQUARES else gap)
            if kernel == TANIMOTO:
                sums[lane] = tanimoto(gap, both)
            sums[lane] = -1.0 if 4096 * gap < both else sums[lane]
            n_cancelled += 4096 * gap < both
    return n_cancelled != 0


cdef bint sparse_distances(
    FeatureKernel kernel, const SparseIndex* index, const int32_t* slots, const double* values,
    intp count, double total, double scale, double* out,
) noexcept nogil:
    """From a row, which has `values` in `slots` and its own `total`, to each lane.

    Returns whether some are -1, which marks those that lost too many digits.
    """
    if kernel == ABSOLUTES:
        sum_shared(True, index, slots, values, count, out)
        return subtract_shared(ABSOLUTES, index, total, scale, out)
    if kernel == TANIMOTO:
        sum_shared(True, index, slots, values, count, out)
        return subtract_shared(TANIMOTO, index, total, scale, out)
    sum_shared(False, index, slots, values, count, out)
    if kernel == JACCARD_BITS:
        return subtract_shared(JACCARD_BITS, index, total, scale, out)
    if kernel == ROOT_OF_SQUARES:
        return subtract_shared(ROOT_OF_SQUARES, index, total, scale, out)
    return subtract_shared(SQUARES, index, total, scale, out)
