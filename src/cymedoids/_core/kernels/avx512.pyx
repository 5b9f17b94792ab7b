"""The kernels for x86-64 with AVX-512. Importing this on an older processor would crash."""

cdef enum:
    BLOCK_ROWS = 8

include "kernels.pxi"
include "x86_transpose.pxi"

cdef extern from "<immintrin.h>" nogil:
    ctypedef struct __m512:
        pass
    ctypedef struct __m512d:
        pass
    ctypedef struct __m512i:
        pass
    ctypedef unsigned short __mmask16
    __m512 _mm512_loadu_ps(const float*)
    __m512 _mm512_set1_ps(float)
    __mmask16 _mm512_cmple_ps_mask(__m512, __m512)
    __m512d _mm512_loadu_pd(const double*)
    __m512d _mm512_set1_pd(double)
    __mmask16 _mm512_cmple_pd_mask(__m512d, __m512d)
    __mmask16 _mm512_kunpackb(__mmask16, __mmask16)
    __m512i _mm512_loadu_si512(const void*)
    __m512i _mm512_set1_epi32(int32_t)
    __m512i _mm512_add_epi32(__m512i, __m512i)
    __m512i _mm512_mask_compress_epi32(__m512i, __mmask16, __m512i)
    void _mm512_storeu_si512(void*, __m512i)


cdef inline intp append_at_most(
    const real* values, real limit, int32_t base, int32_t* out
) noexcept nogil:
    cdef int32_t[16] lanes = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]
    cdef __m512i positions = _mm512_add_epi32(_mm512_loadu_si512(lanes), _mm512_set1_epi32(base))
    cdef __mmask16 mask
    if real is float:
        mask = _mm512_cmple_ps_mask(_mm512_loadu_ps(values), _mm512_set1_ps(limit))
    else:
        mask = _mm512_kunpackb(
            _mm512_cmple_pd_mask(_mm512_loadu_pd(values + 8), _mm512_set1_pd(limit)),
            _mm512_cmple_pd_mask(_mm512_loadu_pd(values), _mm512_set1_pd(limit)),
        )
    # Compressing straight to memory is very slow on some processors.
    _mm512_storeu_si512(out, _mm512_mask_compress_epi32(positions, mask, positions))
    return _mm_popcnt_u32(mask)
