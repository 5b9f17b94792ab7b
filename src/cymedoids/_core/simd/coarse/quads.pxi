# Products on x86-64, where an instruction multiplies four bytes in each 32-bit lane and adds them.
# A block's codes lie as [quad of features, candidate]. The including module supplies `Vector`,
# VECTOR_LANES, `load`, `store`, `broadcast` and `add_products`; and OFFSET, which is added to the
# candidates' codes where the instruction takes one side as unsigned.

from libc.stdint cimport uint8_t
from libc.string cimport memcpy

ctypedef uint8_t code

cdef enum:
    QUAD = 4
    SQUARE_SIDE = 8  # of `transpose_square`
    N_VECTORS = COARSE_LANES // VECTOR_LANES

include "../x86.pxi"


cdef inline void pack_codes(const CoarseRow** rows, intp width, code* out) noexcept nogil:
    """A quad travels as a float."""
    cdef const float* lines[COARSE_LANES]
    cdef intp lanes = COARSE_LANES, side = SQUARE_SIDE, lane, across, along, j
    for lane in range(lanes):
        lines[lane] = <const float*>codes_of(rows[lane])
    for along in range(padded_width(width) // QUAD // side):
        for across in range(lanes // side):
            transpose_square(
                &lines[across * side], along * side,
                <float*>out + (along * lanes + across) * side, lanes,
            )
    for j in range(padded_width(width) * lanes):
        out[j] += <code>OFFSET


cdef inline void block_products(
    const CoarseRow** rows, const code* block, intp lanes, intp width, int32_t* out
) noexcept nogil:
    """out[row, candidate], for ROWS rows."""
    cdef Vector sums[ROWS][N_VECTORS]
    cdef Vector point
    cdef int32_t four_codes
    cdef intp n_vectors = lanes // VECTOR_LANES, quad, r, v
    for r in range(ROWS):
        for v in range(n_vectors):
            sums[r][v] = broadcast(-<int32_t>OFFSET * rows[r].total)
    for quad in range(ceil_div(width, QUAD)):
        for r in range(ROWS):
            memcpy(&four_codes, codes_of(rows[r]) + quad * QUAD, QUAD)
            point = broadcast(four_codes)
            for v in range(n_vectors):
                sums[r][v] = add_products(
                    sums[r][v], load(<const Vector*>block + quad * N_VECTORS + v), point
                )
    for r in range(ROWS):
        for v in range(n_vectors):
            store(<Vector*>out + r * N_VECTORS + v, sums[r][v])
