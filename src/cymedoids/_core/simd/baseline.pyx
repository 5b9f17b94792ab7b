"""The kernels for any processor: SSE2 on x86-64, NEON on ARM."""

cdef enum:
    BLOCK_ROWS = 1

include "kernels.pxi"


cdef inline intp count_bits(uint64_t mask) noexcept nogil:
    return sum_of_bytes(byte_sums(nibble_counts(mask)))


cdef inline uint64_t mask_at_most(const real* values, real limit) noexcept nogil:
    cdef uint32_t[16] bits = [
        1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768
    ]
    cdef uint32_t mask = 0
    cdef intp lane
    for lane in range(SELECT_LANES):
        mask |= bits[lane] & -<uint32_t>(values[lane] <= limit)
    return mask


cdef inline void transpose_square(
    const real** lines, intp start, real* out, intp out_stride
) noexcept nogil:
    cdef intp side = 32 // sizeof(real), line, p
    for p in range(side):
        for line in range(side):
            out[p * out_stride + line] = lines[line][start + p]
