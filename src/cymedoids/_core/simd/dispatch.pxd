from cymedoids._core.simd.table cimport Kernels

cdef const Kernels* kernels
