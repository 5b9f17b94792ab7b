"""The coarse kernels for any processor. A block's codes lie as [candidate, feature].

Sums of whole numbers may be reordered, so compilers vectorize them along the features.
"""

cdef extern from *:
    """
    /* ARM multiplies bytes, and GCC finds that. Elsewhere they would be widened for each use. */
    #if defined(__aarch64__) && !defined(__clang__)
    typedef signed char cm_code;
    #else
    typedef short cm_code;
    #endif
    """
    ctypedef short code "cm_code"

cdef enum:
    ROWS = 1
    AT_ONCE = 8       # candidates, whose sums stay in registers
    VECTOR_CODES = 16

cdef double CODE_NANOSECONDS = 0.0235

include "kernels.pxi"


cdef inline void pack_codes(const CoarseRow** rows, intp width, code* out) noexcept nogil:
    cdef const int8_t* codes
    cdef intp count = padded_width(width), lane, j
    for lane in range(COARSE_LANES):
        codes = codes_of(rows[lane])
        for j in range(count):
            out[lane * count + j] = codes[j]


cdef inline void block_products(
    const CoarseRow** rows, const code* block, intp lanes, intp width, int32_t* out
) noexcept nogil:
    cdef int32_t sums[AT_ONCE]
    cdef const int8_t* codes = codes_of(rows[0])
    cdef intp stride = padded_width(width), count = ceil_div(width, VECTOR_CODES) * VECTOR_CODES
    cdef intp part, lane, j
    for part in range(lanes // AT_ONCE):
        for lane in range(AT_ONCE):
            sums[lane] = 0
        for j in range(count):
            for lane in range(AT_ONCE):
                sums[lane] += <code>codes[j] * block[(part * AT_ONCE + lane) * stride + j]
        for lane in range(AT_ONCE):
            out[part * AT_ONCE + lane] = sums[lane]
