"""The kernels for x86-64 with AVX-512. Importing this on an older processor would crash."""

cdef extern from *:
    """
    #ifdef __clang__ /* which does not keep the sums of eight rows in registers */
    #define BLOCK_ROWS 4
    #else
    #define BLOCK_ROWS 8
    #endif
    """
    enum: BLOCK_ROWS

include "kernels.pxi"
include "x86.pxi"

cdef extern from "<immintrin.h>" nogil:
    ctypedef struct __m512:
        pass
    ctypedef struct __m512d:
        pass
    ctypedef unsigned short __mmask16
    __m512 _mm512_loadu_ps(const float*)
    __m512 _mm512_set1_ps(float)
    __mmask16 _mm512_cmple_ps_mask(__m512, __m512)
    __m512d _mm512_loadu_pd(const double*)
    __m512d _mm512_set1_pd(double)
    __mmask16 _mm512_cmple_pd_mask(__m512d, __m512d)
    __mmask16 _mm512_kunpackb(__mmask16, __mmask16)


cdef inline uint64_t mask_at_most(const real* values, real limit) noexcept nogil:
    if real is float:
        return _mm512_cmple_ps_mask(_mm512_loadu_ps(values), _mm512_set1_ps(limit))
    else:
        return _mm512_kunpackb(
            _mm512_cmple_pd_mask(_mm512_loadu_pd(values + 8), _mm512_set1_pd(limit)),
            _mm512_cmple_pd_mask(_mm512_loadu_pd(values), _mm512_set1_pd(limit)),
        )
