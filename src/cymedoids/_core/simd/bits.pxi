# Jaccard, Dice and Hamming distances between rows of bits, in float64. An encoded row is words of
# 64 bits, which travel as doubles, and then the number of bits that are set. For Hamming
# between bytes, such as letters, it is a plane of such words for each bit of a byte.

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


cdef inline void gather_bits(
    const bit_source* values, intp count, bint packed, uint8_t* out, intp n_bytes
) noexcept nogil:
    """Any order of the bits will do. This one, a stretch of values for each bit, vectorizes."""
    cdef intp byte, bit
    cdef uint8_t flag
    memset(out, 0, n_bytes)
    if packed:
        for byte in range(count):
            out[byte] = <uint8_t>values[byte]
        return
    for bit in range(8):
        flag = 1 << bit
        for byte in range(min(n_bytes, count - bit * n_bytes)):
            out[byte] |= flag if values[bit * n_bytes + byte] != 0 else 0


cdef inline void gather_planes(
    const bit_source* values, intp count, intp n_planes, double* out
) noexcept nogil:
    """Eight values are read as one word, and each plane takes a bit from each of its bytes."""
    cdef uint64_t words[8]
    cdef uint8_t* letters = <uint8_t*>words
    cdef intp n_words = ceil_div(count, 64), w, p, plane
    cdef uint64_t gathered
    for w in range(n_words):
        memset(words, 0, sizeof(words))
        for p in range(min(64, count - 64 * w)):
            letters[p] = <uint8_t>values[64 * w + p]
        for plane in range(n_planes):
            gathered = 0
            for p in range(8):
                gathered |= (words[p] >> plane & 0x0101010101010101ULL) << p
            out[plane * n_words + w] = from_bits(gathered)


cdef void pack_bits(
    const Metric* metric, const void* values, Element element, double* out
) noexcept nogil:
    """Encode a row of consecutive values of UINT8 or FLOAT64."""
    cdef intp count = metric.n_features, n_words = metric.width - 1, w
    cdef uint64_t total = 0
    if metric.n_planes and element == UINT8:
        gather_planes(<const uint8_t*>values, count, metric.n_planes, out)
    elif metric.n_planes:
        gather_planes(<const double*>values, count, metric.n_planes, out)
    elif element == UINT8:
        gather_bits(<const uint8_t*>values, count, metric.packed, <uint8_t*>out, 8 * n_words)
    else:
        gather_bits(<const double*>values, count, metric.packed, <uint8_t*>out, 8 * n_words)
    for w in range(n_words):
        total += sum_of_bytes(byte_sums(nibble_counts(bits_of(out[w]))))
    out[n_words] = total


cdef inline uint64_t shared_nibbles(const double* row, const double* lane, intp w) noexcept nogil:
    return nibble_counts(bits_of(row[w]) & bits_of(lane[w * DOUBLE_LANES]))


cdef inline void bits_block(
    const Metric* metric, const double* row, const double* block, double* out
) noexcept nogil:
    cdef uint64_t counts[DOUBLE_LANES]
    cdef double shared[DOUBLE_LANES]
    cdef intp n_words = metric.width - 1, w = 0, end, lane
    cdef double differing, n_set = row[n_words]
    cdef double n_bits = metric.n_features * (8 if metric.packed else 1)
    cdef double share = 0.0 if metric.kernel == HAMMING_BITS else 1.0
    cdef double repeats = 2.0 if metric.kernel == DICE_BITS else 1.0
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
    # Jaccard divides by the union and Dice by both rows' bits, or else by 1; Hamming by all bits.
    n_bits = 1 if share else n_bits
    for lane in range(DOUBLE_LANES):
        differing = n_set + block[n_words * DOUBLE_LANES + lane] - 2 * shared[lane]
        shared[lane] = differing / larger(share * (differing + repeats * shared[lane]), n_bits)
    for lane in range(DOUBLE_LANES):
        out[lane] = shared[lane]


cdef inline void planes_block(
    const Metric* metric, const double* row, const double* block, double* out
) noexcept nogil:
    """Two values differ if they do in any plane."""
    cdef uint64_t differing[DOUBLE_LANES]
    cdef uint64_t counts[DOUBLE_LANES]
    cdef intp n_words = ceil_div(metric.n_features, 64), w, plane, lane, place
    cdef double shares[DOUBLE_LANES]
    cdef double n_features = metric.n_features
    for lane in range(DOUBLE_LANES):
        counts[lane] = 0
    for w in range(n_words):
        for lane in range(DOUBLE_LANES):
            differing[lane] = 0
        for plane in range(metric.n_planes):
            place = plane * n_words + w
            for lane in range(DOUBLE_LANES):
                differing[lane] |= bits_of(row[place]) ^ bits_of(block[place * DOUBLE_LANES + lane])
        for lane in range(DOUBLE_LANES):
            counts[lane] += sum_of_bytes(byte_sums(nibble_counts(differing[lane])))
    for lane in range(DOUBLE_LANES):
        shares[lane] = as_double(counts[lane]) / n_features
    for lane in range(DOUBLE_LANES):
        out[lane] = shares[lane]
