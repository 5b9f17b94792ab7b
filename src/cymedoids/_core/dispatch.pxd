from cymedoids._core.kernels.table cimport Kernels

cdef const Kernels* kernels
