"""The kernels for x86-64 with AVX2 and FMA. Importing this on an older processor would crash."""

cdef enum:
    BLOCK_ROWS = 2

include "kernels.pxi"
include "x86_transpose.pxi"

cdef extern from "<immintrin.h>" nogil:
    ctypedef struct __m128i:
        pass
    ctypedef struct __m256i:
        pass
    __m256 _mm256_loadu_ps(const float*)
    __m256 _mm256_set1_ps(float)
    __m256 _mm256_cmp_ps(__m256, __m256, int)
    int _mm256_movemask_ps(__m256)
    __m256d _mm256_loadu_pd(const double*)
    __m256d _mm256_set1_pd(double)
    __m256d _mm256_cmp_pd(__m256d, __m256d, int)
    int _mm256_movemask_pd(__m256d)
    __m128i _mm_cvtsi64_si128(int64_t)
    __m256i _mm256_cvtepu8_epi32(__m128i)
    __m256i _mm256_set1_epi32(int32_t)
    __m256i _mm256_add_epi32(__m256i, __m256i)
    void _mm256_storeu_si256(__m256i*, __m256i)
    enum: _CMP_LE_OQ

# For each 8-bit mask, the positions of its set bits, a byte each.
cdef int64_t set_bits[256]


cdef void fill_set_bits() noexcept:
    cdef int mask, bit
    for mask in range(256):
        set_bits[mask] = 0
        for bit in range(7, -1, -1):
            if mask >> bit & 1:
                set_bits[mask] = set_bits[mask] << 8 | bit


fill_set_bits()


cdef inline int four_at_most(const double* values, double limit) noexcept nogil:
    return _mm256_movemask_pd(
        _mm256_cmp_pd(_mm256_loadu_pd(values), _mm256_set1_pd(limit), _CMP_LE_OQ)
    )


cdef inline intp append_eight(
    const real* values, real limit, int32_t base, int32_t* out
) noexcept nogil:
    cdef int mask
    if real is float:
        mask = _mm256_movemask_ps(
            _mm256_cmp_ps(_mm256_loadu_ps(values), _mm256_set1_ps(limit), _CMP_LE_OQ)
        )
    else:
        mask = four_at_most(values, limit) | four_at_most(values + 4, limit) << 4
    cdef __m256i lanes = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(set_bits[mask]))
    _mm256_storeu_si256(<__m256i*>out, _mm256_add_epi32(lanes, _mm256_set1_epi32(base)))
    return _mm_popcnt_u32(mask)


cdef inline intp append_at_most(
    const real* values, real limit, int32_t base, int32_t* out
) noexcept nogil:
    cdef intp found = append_eight(values, limit, base, out)
    return found + append_eight(values + 8, limit, base + 8, out + found)
