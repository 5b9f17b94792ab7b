"""The kernels for any processor: SSE2 on x86-64, NEON on ARM."""

cdef enum:
    BLOCK_ROWS = 1

include "kernels.pxi"


cdef inline intp append_at_most(
    const real* values, real limit, int32_t base, int32_t* out
) noexcept nogil:
    cdef intp lane, found = 0
    for lane in range(SELECT_LANES):
        out[found] = <int32_t>(base + lane)
        found += values[lane] <= limit
    return found


cdef inline void transpose_square(
    const real** lines, intp start, real* out, intp out_stride
) noexcept nogil:
    cdef intp side = 32 // sizeof(real), line, p
    for p in range(side):
        for line in range(side):
            out[p * out_stride + line] = lines[line][start + p]
