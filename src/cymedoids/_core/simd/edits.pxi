# Levenshtein's distance from one string to many short ones, by the bit vectors of Myers (1999) as
# Hyyrö (2003) has them. A lane holds one column of the table of edits: where it rises and falls.

cdef inline uint32_t count_bits_in_lane(uint32_t word) noexcept nogil:
    word -= word >> 1 & 0x55555555U
    word = (word & 0x33333333U) + (word >> 2 & 0x33333333U)
    word = (word + (word >> 4)) & 0x0F0F0F0FU
    word += word >> 8
    return (word + (word >> 16)) & 0xFFU


cdef void edit_distances(
    const EditBatch* batch, const uint8_t* text, intp length, int32_t* out
) noexcept nogil:
    cdef uint32_t rises[EDIT_LANES]
    cdef uint32_t falls[EDIT_LANES]
    cdef const uint32_t* places
    cdef uint32_t up, matches, same, grows, shrinks
    cdef intp position, lane
    for lane in range(EDIT_LANES):
        rises[lane], falls[lane] = 0xFFFFFFFFU, 0
    for position in range(length):
        places = batch.places[text[position]]
        for lane in range(EDIT_LANES):
            up, matches = rises[lane], places[lane]
            same = (((matches & up) + up) ^ up) | matches | falls[lane]  # along the diagonal
            grows = (falls[lane] | ~(same | up)) << 1 | 1U               # along the row
            shrinks = (same & up) << 1
            rises[lane], falls[lane] = shrinks | ~(same | grows), same & grows
    for lane in range(EDIT_LANES):
        rises[lane] = (
            count_bits_in_lane(rises[lane] & batch.filled[lane])
            - count_bits_in_lane(falls[lane] & batch.filled[lane])
        )
    for lane in range(EDIT_LANES):
        out[lane] = <int32_t>(<uint32_t>length + rises[lane])
