"""The coarse kernels for x86-64 with AVX-VNNI."""

cdef extern from "<immintrin.h>" nogil:
    ctypedef struct Vector "__m256i":
        pass
    Vector load "_mm256_loadu_si256"(const Vector*)
    void store "_mm256_storeu_si256"(Vector*, Vector)
    Vector broadcast "_mm256_set1_epi32"(int)
    Vector add_products "_mm256_dpbusd_avx_epi32"(Vector sums, Vector candidates, Vector point)

cdef enum:
    VECTOR_LANES = 8
    ROWS = 2
    OFFSET = 128

cdef double CODE_NANOSECONDS = 0.0049

include "kernels.pxi"
include "quads.pxi"
