"""The coarse kernels for x86-64 with AVX-512 VNNI."""

cdef extern from "<immintrin.h>" nogil:
    ctypedef struct Vector "__m512i":
        pass
    Vector load "_mm512_loadu_si512"(const Vector*)
    void store "_mm512_storeu_si512"(Vector*, Vector)
    Vector broadcast "_mm512_set1_epi32"(int)
    Vector add_products "_mm512_dpbusd_epi32"(Vector sums, Vector candidates, Vector point)

cdef enum:
    VECTOR_LANES = 16
    ROWS = 8
    OFFSET = 128

cdef double CODE_NANOSECONDS = 0.0023

include "kernels.pxi"
include "quads.pxi"
