"""The coarse kernels for x86-64 with AVX2."""

cdef extern from "<immintrin.h>" nogil:
    ctypedef struct Vector "__m256i":
        pass
    Vector load "_mm256_loadu_si256"(const Vector*)
    void store "_mm256_storeu_si256"(Vector*, Vector)
    Vector broadcast "_mm256_set1_epi32"(int)
    Vector _mm256_set1_epi16(short)
    Vector _mm256_abs_epi8(Vector)
    Vector _mm256_sign_epi8(Vector, Vector)
    Vector _mm256_maddubs_epi16(Vector, Vector)
    Vector _mm256_madd_epi16(Vector, Vector)
    Vector _mm256_add_epi32(Vector, Vector)

cdef enum:
    VECTOR_LANES = 8
    ROWS = 2
    OFFSET = 0

cdef double CODE_NANOSECONDS = 0.0095

include "kernels.pxi"
include "quads.pxi"


cdef inline Vector add_products(Vector sums, Vector candidates, Vector point) noexcept nogil:
    """The point's signs move to the candidates. An offset would overflow the 16-bit pairs."""
    cdef Vector pairs = _mm256_maddubs_epi16(
        _mm256_abs_epi8(point), _mm256_sign_epi8(candidates, point)
    )
    return _mm256_add_epi32(sums, _mm256_madd_epi16(pairs, _mm256_set1_epi16(1)))
