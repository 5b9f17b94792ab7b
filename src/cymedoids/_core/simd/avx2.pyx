"""The kernels for x86-64 with AVX2 and FMA. Importing this on an older processor would crash."""

cdef enum:
    BLOCK_ROWS = 2

include "kernels.pxi"
include "x86.pxi"

cdef extern from "<immintrin.h>" nogil:
    __m256 _mm256_loadu_ps(const float*)
    __m256 _mm256_set1_ps(float)
    __m256 _mm256_cmp_ps(__m256, __m256, int)
    int _mm256_movemask_ps(__m256)
    __m256d _mm256_loadu_pd(const double*)
    __m256d _mm256_set1_pd(double)
    __m256d _mm256_cmp_pd(__m256d, __m256d, int)
    int _mm256_movemask_pd(__m256d)
    enum: _CMP_LE_OQ


cdef inline uint64_t vector_at_most(const real* values, real limit) noexcept nogil:
    if real is float:
        return _mm256_movemask_ps(
            _mm256_cmp_ps(_mm256_loadu_ps(values), _mm256_set1_ps(limit), _CMP_LE_OQ)
        )
    else:
        return _mm256_movemask_pd(
            _mm256_cmp_pd(_mm256_loadu_pd(values), _mm256_set1_pd(limit), _CMP_LE_OQ)
        )


cdef inline uint64_t mask_at_most(const real* values, real limit) noexcept nogil:
    cdef intp lanes = 32 // sizeof(real), vector
    cdef uint64_t mask = 0
    for vector in range(SELECT_LANES // lanes):
        mask |= vector_at_most(values + vector * lanes, limit) << vector * lanes
    return mask
