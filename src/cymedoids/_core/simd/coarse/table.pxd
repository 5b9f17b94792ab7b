# The table of kernels on coarse rows: rows of features, less a centre, rounded to signed bytes.

from libc.stdint cimport int8_t, int32_t

from cymedoids._core.runtime.platform cimport intp, round_up

cdef enum:
    COARSE_LANES = 32  # the candidates in a packed block
    CODE_STEP = 32     # zeros pad a row's codes to a multiple of this
    MOST_CODES = 65536  # the products of longer rows could overflow 32 bits

# The row is about `step` times its codes, which follow this header.
cdef struct CoarseRow:
    float step
    float squares  # its squared length, as rounded
    float error    # its share in the error of a Euclidean distance, at most; may be infinite
    int32_t total  # of the codes

# What rows are measured from before they are rounded.
cdef struct Centre:
    const void* row  # encoded
    bint single      # the precision of encoded rows

# A block of candidates. Their codes follow, laid out as the kernels like.
cdef struct CoarseBlock:
    float steps[<int>COARSE_LANES]
    float squares[<int>COARSE_LANES]

cdef struct CoarseTile:
    const CoarseRow** points
    intp n_points
    const char* blocks
    intp n_candidates
    intp width
    bint root        # Euclidean distances, not their squares
    float scale
    float* out
    intp out_stride  # in elements

cdef struct CoarseKernels:
    intp code_size  # in a block
    double code_nanoseconds  # the rough cost of one product
    void (*round_row)(
        const void* row, Centre centre, intp width, float* room, CoarseRow* out
    ) noexcept nogil
    void (*pack)(const CoarseRow** rows, intp width, CoarseBlock* block) noexcept nogil
    void (*distances)(const CoarseTile* tile) noexcept nogil
    void (*subtract_reach)(
        float* squares, const float* errors, intp count, float radius
    ) noexcept nogil
    void (*subtract_rows)(
        const void* row, const void* other, bint single, intp width, void* out
    ) noexcept nogil


cdef inline intp padded_width(intp width) noexcept nogil:
    return round_up(width, CODE_STEP)


cdef inline intp coarse_row_bytes(intp width) noexcept nogil:
    return sizeof(CoarseRow) + padded_width(width)


cdef inline intp coarse_block_bytes(intp width, intp code_size) noexcept nogil:
    return sizeof(CoarseBlock) + padded_width(width) * code_size * <intp>COARSE_LANES


cdef inline int8_t* codes_of(const CoarseRow* row) noexcept nogil:
    return <int8_t*>(row + 1)
