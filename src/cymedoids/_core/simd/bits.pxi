# Jaccard and Hamming distances between rows of bits, in float64. An encoded row is words of 64
# bits, which travel as doubles, and then the number of bits that are set.

cdef enum:
    WORDS_PER_SUM = 30  # byte-wide counts of this many words stay below 256

ctypedef fused bit_source:
    double
    uint8_t


cdef inline uint64_t nibble_counts(uint64_t word) noexcept nogil:
    word -= word >> 1 & 0x5555555555555555ULL
    return (word & 0x3333333333333333ULL) + (word >> 2 & 0x3333333333333333ULL)


cdef inline uint64_t byte_sums(uint64_t nibbles) noexcept nogil:
    return (nibbles & 0x0F0F0F0F0F0F0F0FULL) + (nibbles >> 4 & 0x0F0F0F0F0F0F0F0FULL)


cdef inline uint64_t sum_of_bytes(uint64_t word) noexcept nogil:
    word = (word & 0x00FF00FF00FF00FFULL) + (word >> 8 & 0x00FF00FF00FF00FFULL)
    word += word >> 16
    return (word + (word >> 32)) & 0xFFFF


cdef inline void pack_typed(
    const bit_source* values, intp count, intp n_words, double* out
) noexcept nogil:
    """Any order of the bits will do. This one, a stretch of values for each bit, vectorizes."""
    cdef uint8_t* packed = <uint8_t*>out
    cdef intp n_bytes = 8 * n_words, byte, bit
    cdef uint64_t word, total = 0
    cdef uint8_t flag
    memset(packed, 0, n_bytes)
    for bit in range(8):
        flag = 1 << bit
        for byte in range(min(n_bytes, count - bit * n_bytes)):
            packed[byte] |= flag if values[bit * n_bytes + byte] != 0 else 0
    for byte in range(n_words):
        word = bits_of(out[byte])
        total += sum_of_bytes(byte_sums(nibble_counts(word)))
    out[n_words] = total


cdef void pack_bits(
    const void* values, Element element, intp count, intp n_words, double* out
) noexcept nogil:
    """Encode `count` consecutive values of UINT8 or FLOAT64."""
    if element == UINT8:
        pack_typed(<const uint8_t*>values, count, n_words, out)
    else:
        pack_typed(<const double*>values, count, n_words, out)


cdef inline uint64_t shared_nibbles(const double* row, const double* lane, intp w) noexcept nogil:
    return nibble_counts(bits_of(row[w]) & bits_of(lane[w * DOUBLE_LANES]))


cdef inline void bits_block(
    const Metric* metric, const double* row, const double* block, double* out
) noexcept nogil:
    cdef uint64_t counts[DOUBLE_LANES]
    cdef double shared[DOUBLE_LANES]
    cdef intp n_words = metric.width - 1, w = 0, end, lane
    cdef double differing, n_set = row[n_words], n_bits = metric.n_features
    cdef double share = 1.0 if metric.kernel == JACCARD_BITS else 0.0
    for lane in range(DOUBLE_LANES):
        shared[lane] = 0
    while w < n_words:
        end = min(w + WORDS_PER_SUM, n_words)
        for lane in range(DOUBLE_LANES):
            counts[lane] = 0
        while w + 3 <= end:  # a nibble holds the counts of three words
            for lane in range(DOUBLE_LANES):
                counts[lane] += byte_sums(
                    shared_nibbles(row, block + lane, w)
                    + shared_nibbles(row, block + lane, w + 1)
                    + shared_nibbles(row, block + lane, w + 2)
                )
            w += 3
        while w < end:
            for lane in range(DOUBLE_LANES):
                counts[lane] += byte_sums(shared_nibbles(row, block + lane, w))
            w += 1
        for lane in range(DOUBLE_LANES):
            shared[lane] += as_double(sum_of_bytes(counts[lane]))
    # Jaccard divides by the size of the union, or by 1 if that is empty; Hamming by all the bits.
    n_bits = 1 if share else n_bits
    for lane in range(DOUBLE_LANES):
        differing = n_set + block[n_words * DOUBLE_LANES + lane] - 2 * shared[lane]
        shared[lane] = differing / larger(share * (differing + shared[lane]), n_bits)
    for lane in range(DOUBLE_LANES):
        out[lane] = shared[lane]
