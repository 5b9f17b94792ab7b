from cymedoids._core.simd.coarse.table cimport CoarseKernels
from cymedoids._core.simd.table cimport Kernels

cdef const Kernels* kernels
cdef const CoarseKernels* coarse_kernels
