# Jaccard, Dice and Hamming distances between rows of bits, in float64. An encoded row is words of
# 64 bits, which travel as doubles, and then the number of bits that are set. For Hamming
# between bytes, such as letters, it is a plane of such words for each bit of a byte.

cdef enum:
    WORDS_PER_SUM = 30  # byte-wide counts of this many words stay below 256
    MOST_SPARSE_BITS = 255  # so do all the counts of a row that has no more bits set
    MOST_SPARSE_BITS_A_WORD = 6
    FEWEST_SPARSE_BLOCKS = 3  # fewer do not repay the grouping
    ROWS_AT_ONCE = 16

# A sparse row, such as a fingerprint: its words that are not zero, in groups. No two words of a
# group have a bit in the same place, so what they share with another row is counted as one word.
cdef struct WordGroups:
    intp count  # or -1 if the row is not sparse
    uint8_t ends[MOST_SPARSE_BITS]
    uint32_t words[MOST_SPARSE_BITS + 1]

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
    if metric.as_words:
        memcpy(out, values, metric.width * sizeof(double))
        return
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


cdef inline void count_shared(
    const double* row, intp n_words, const double* block, double* shared
) noexcept nogil:
    cdef uint64_t counts[DOUBLE_LANES]
    cdef intp w = 0, end, lane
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


cdef inline void group_words(const double* row, intp n_words, WordGroups* groups) noexcept nogil:
    """Each group takes every word that still fits. No branch depends on the bits."""
    cdef uint32_t left[MOST_SPARSE_BITS + 1]
    cdef intp n_left = 0, n_placed = 0, n_passed, w, p
    cdef uint64_t taken, word, fits
    for w in range(n_words):
        left[n_left] = w
        n_left += bits_of(row[w]) != 0
    groups.count = 0
    while n_left:
        taken, n_passed = 0, 0
        for p in range(n_left):
            w = left[p]
            word = bits_of(row[w])
            fits = (word & taken) == 0
            taken |= word & -fits
            groups.words[n_placed] = left[n_passed] = w
            n_placed, n_passed = n_placed + fits, n_passed + 1 - fits
        groups.ends[groups.count], n_left = n_placed, n_passed
        groups.count += 1


cdef inline void count_shared_in_groups(
    const double* row, const WordGroups* groups, const double* block, double* shared
) noexcept nogil:
    cdef uint64_t counts[DOUBLE_LANES]
    cdef uint64_t merged[DOUBLE_LANES]
    cdef intp p = 0, group, w, lane
    for lane in range(DOUBLE_LANES):
        counts[lane] = 0
    for group in range(groups.count):
        for lane in range(DOUBLE_LANES):
            merged[lane] = 0
        while p < groups.ends[group]:
            w = groups.words[p]
            for lane in range(DOUBLE_LANES):
                merged[lane] |= bits_of(row[w]) & bits_of(block[w * DOUBLE_LANES + lane])
            p += 1
        for lane in range(DOUBLE_LANES):
            counts[lane] += byte_sums(nibble_counts(merged[lane]))
    for lane in range(DOUBLE_LANES):
        shared[lane] = as_double(sum_of_bytes(counts[lane]))


cdef inline void bits_block(
    const Metric* metric, const double* row, const WordGroups* groups, const double* block,
    double* out,
) noexcept nogil:
    cdef double shared[DOUBLE_LANES]
    if groups.count < 0:
        count_shared(row, metric.width - 1, block, shared)
    else:
        count_shared_in_groups(row, groups, block, shared)
    write_ratios(metric, row, block, shared, out)


cdef void bit_distances(const FeatureTile* tile) noexcept nogil:
    cdef WordGroups groups[ROWS_AT_ONCE]
    cdef intp width = tile.metric.width, n_words = width - 1, first = 0, count, r, b
    cdef intp most_bits = min(MOST_SPARSE_BITS_A_WORD * n_words, <intp>MOST_SPARSE_BITS)
    cdef const double* rows
    while first < tile.n_points:
        rows = <const double*>tile.points + first * width
        count = min(tile.n_points - first, <intp>ROWS_AT_ONCE)
        for r in range(count):
            groups[r].count = -1
            if tile.n_blocks >= FEWEST_SPARSE_BLOCKS and rows[r * width + n_words] <= most_bits:
                group_words(rows + r * width, n_words, &groups[r])
        for b in range(tile.n_blocks):
            for r in range(count):
                bits_block(
                    tile.metric, rows + r * width, &groups[r],
                    <const double*>tile.blocks + b * DOUBLE_LANES * width,
                    <double*>tile.out + (first + r) * tile.out_stride + b * DOUBLE_LANES,
                )
        first += count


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
