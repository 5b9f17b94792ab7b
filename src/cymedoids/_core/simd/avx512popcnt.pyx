"""The kernel for rows of bits on x86-64 with AVX-512 VPOPCNTDQ."""

from cpython.pycapsule cimport PyCapsule_New

from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.simd.table cimport DICE_BITS, DOUBLE_LANES, HAMMING_BITS, FeatureTile, Metric

include "bit_ratios.pxi"

cdef extern from "<immintrin.h>" nogil:
    ctypedef struct __m512i:
        pass
    ctypedef struct __m512d:
        pass
    __m512i _mm512_setzero_si512()
    __m512i _mm512_loadu_si512(const void*)
    __m512d _mm512_set1_pd(double)
    __m512i _mm512_castpd_si512(__m512d)
    __m512i _mm512_and_si512(__m512i, __m512i)
    __m512i _mm512_popcnt_epi64(__m512i)
    __m512i _mm512_add_epi64(__m512i, __m512i)
    __m512d _mm512_cvtepi64_pd(__m512i)
    void _mm512_storeu_pd(double*, __m512d)

cdef enum:
    VECTOR_LANES = 8
    VECTORS = DOUBLE_LANES // VECTOR_LANES
    BLOCK_ROWS = 4


cdef inline void bits_block(
    const Metric* metric, const double* rows, intp n_rows, const double* block, double* out,
    intp out_stride,
) noexcept nogil:
    cdef __m512i counts[BLOCK_ROWS][VECTORS]
    cdef __m512i word, both
    cdef double shared[DOUBLE_LANES]
    cdef intp width = metric.width, w, r, v
    for r in range(n_rows):
        for v in range(VECTORS):
            counts[r][v] = _mm512_setzero_si512()
    for w in range(width - 1):
        for r in range(n_rows):
            word = _mm512_castpd_si512(_mm512_set1_pd(rows[r * width + w]))
            for v in range(VECTORS):
                both = _mm512_and_si512(
                    word, _mm512_loadu_si512(block + w * DOUBLE_LANES + v * VECTOR_LANES)
                )
                counts[r][v] = _mm512_add_epi64(counts[r][v], _mm512_popcnt_epi64(both))
    for r in range(n_rows):
        for v in range(VECTORS):
            _mm512_storeu_pd(&shared[v * VECTOR_LANES], _mm512_cvtepi64_pd(counts[r][v]))
        write_ratios(metric, rows + r * width, block, shared, out + r * out_stride)


cdef void bit_distances(const FeatureTile* tile) noexcept nogil:
    cdef intp width = tile.metric.width, stride = tile.out_stride, b, r
    cdef const double* rows = <const double*>tile.points
    cdef const double* block
    cdef double* out
    for b in range(tile.n_blocks):
        block = <const double*>tile.blocks + b * DOUBLE_LANES * width
        out, r = <double*>tile.out + b * DOUBLE_LANES, 0
        while r + BLOCK_ROWS <= tile.n_points:
            bits_block(tile.metric, rows + r * width, BLOCK_ROWS, block, out + r * stride, stride)
            r += BLOCK_ROWS
        while r < tile.n_points:
            bits_block(tile.metric, rows + r * width, 1, block, out + r * stride, stride)
            r += 1


capsule = PyCapsule_New(<void*>bit_distances, "cymedoids.kernels", NULL)
