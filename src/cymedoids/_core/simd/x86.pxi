# The primitives that AVX2 and AVX-512 share.

cdef extern from "<immintrin.h>" nogil:
    ctypedef struct __m256:
        pass
    ctypedef struct __m256d:
        pass
    __m256 _mm256_loadu2_m128(const float* high, const float* low)
    __m256 _mm256_unpacklo_ps(__m256, __m256)
    __m256 _mm256_unpackhi_ps(__m256, __m256)
    void _mm256_storeu_ps(float*, __m256)
    __m256d _mm256_loadu2_m128d(const double* high, const double* low)
    __m256d _mm256_unpacklo_pd(__m256d, __m256d)
    __m256d _mm256_unpackhi_pd(__m256d, __m256d)
    void _mm256_storeu_pd(double*, __m256d)
    int64_t _mm_popcnt_u64(uint64_t)


cdef inline intp count_bits(uint64_t mask) noexcept nogil:
    return _mm_popcnt_u64(mask)


cdef inline void transpose_four_floats(
    const float** lines, intp start, float* out, intp out_stride
) noexcept nogil:
    cdef __m256 a = _mm256_loadu2_m128(lines[4] + start, lines[0] + start)
    cdef __m256 b = _mm256_loadu2_m128(lines[5] + start, lines[1] + start)
    cdef __m256 c = _mm256_loadu2_m128(lines[6] + start, lines[2] + start)
    cdef __m256 d = _mm256_loadu2_m128(lines[7] + start, lines[3] + start)
    cdef __m256 ac_low = _mm256_unpacklo_ps(a, c), ac_high = _mm256_unpackhi_ps(a, c)
    cdef __m256 bd_low = _mm256_unpacklo_ps(b, d), bd_high = _mm256_unpackhi_ps(b, d)
    _mm256_storeu_ps(out, _mm256_unpacklo_ps(ac_low, bd_low))
    _mm256_storeu_ps(out + out_stride, _mm256_unpackhi_ps(ac_low, bd_low))
    _mm256_storeu_ps(out + 2 * out_stride, _mm256_unpacklo_ps(ac_high, bd_high))
    _mm256_storeu_ps(out + 3 * out_stride, _mm256_unpackhi_ps(ac_high, bd_high))


cdef inline void transpose_two_doubles(
    const double** lines, intp start, double* out, intp out_stride
) noexcept nogil:
    cdef __m256d a = _mm256_loadu2_m128d(lines[2] + start, lines[0] + start)
    cdef __m256d b = _mm256_loadu2_m128d(lines[3] + start, lines[1] + start)
    _mm256_storeu_pd(out, _mm256_unpacklo_pd(a, b))
    _mm256_storeu_pd(out + out_stride, _mm256_unpackhi_pd(a, b))


cdef inline void transpose_square(
    const real** lines, intp start, real* out, intp out_stride
) noexcept nogil:
    if real is float:
        transpose_four_floats(lines, start, out, out_stride)
        transpose_four_floats(lines, start + 4, out + 4 * out_stride, out_stride)
    else:
        transpose_two_doubles(lines, start, out, out_stride)
        transpose_two_doubles(lines, start + 2, out + 2 * out_stride, out_stride)
