# From the bits that two rows share to their Jaccard, Dice or Hamming distance.

cdef inline void write_ratios(
    const Metric* metric, const double* row, const double* block, double* shared, double* out
) noexcept nogil:
    """Jaccard divides by the union and Dice by both rows' bits, or else by 1; Hamming by all."""
    cdef intp n_words = metric.width - 1, lane
    cdef double differing, whole, n_set = row[n_words]
    cdef double share = 0.0 if metric.kernel == HAMMING_BITS else 1.0
    cdef double repeats = 2.0 if metric.kernel == DICE_BITS else 1.0
    cdef double least = 1 if share else metric.n_features * (8 if metric.packed else 1)
    for lane in range(DOUBLE_LANES):
        differing = n_set + block[n_words * DOUBLE_LANES + lane] - 2 * shared[lane]
        whole = share * (differing + repeats * shared[lane])
        shared[lane] = differing / (whole if whole > least else least)
    for lane in range(DOUBLE_LANES):
        out[lane] = shared[lane]
