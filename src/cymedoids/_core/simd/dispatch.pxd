from cymedoids._core.simd.coarse.table cimport CoarseKernels
from cymedoids._core.simd.table cimport Kernels

cdef const Kernels* kernels
cdef const CoarseKernels* coarse_kernels
cdef double slowdown  # of the kernels' arithmetic, beside AVX-512, for which costs are stated
