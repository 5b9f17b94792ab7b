# The Jensen-Shannon distance, in float64. An encoded row is its shares p, and then each p log p.
# Twice the divergence is the sum of p log p + q log q - (p + q) log((p + q) / 2).


cdef inline void divergence_block(
    const Metric* metric, const double* row, const double* block, double* out
) noexcept nogil:
    cdef double shared[DOUBLE_LANES]
    cdef double lone[DOUBLE_LANES]  # the shares that one row alone has; each adds itself × log 2
    cdef intp count = metric.width // 2, feature, lane
    cdef const double* shares
    cdef const double* entropies
    cdef double p, q, entropy, term, scale = metric.output_scale
    for lane in range(DOUBLE_LANES):
        shared[lane] = lone[lane] = 0
    for feature in range(count):
        p, entropy = row[feature], row[count + feature]
        shares, entropies = block + feature * DOUBLE_LANES, block + (count + feature) * DOUBLE_LANES
        if p == 0:
            for lane in range(DOUBLE_LANES):
                lone[lane] += shares[lane]
            continue
        for lane in range(DOUBLE_LANES):
            q = shares[lane]
            term = (entropy + entropies[lane]) - (p + q) * logarithm(0.5 * (p + q))
            shared[lane] += term if (q != 0) & (q != p) else 0.0
            lone[lane] += p if q == 0 else 0.0
    for lane in range(DOUBLE_LANES):
        out[lane] = scale * sqrt(0.5 * larger(shared[lane] + M_LN2 * lone[lane], 0.0))


cdef inline double shared_entropy(double p, double q) noexcept nogil:
    """What a feature that both rows have takes off (p + q) log 2. Either order rounds alike."""
    cdef double low = smaller(p, q) / (p + q + DBL_MIN)
    return -(p + q) * (low * logarithm(low) + (1 - low) * logarithm(1 - low))
