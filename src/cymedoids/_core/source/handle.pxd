from cymedoids._core.simd.table cimport Array
from cymedoids._core.source.base cimport Source


cdef class Distances:
    cdef Source source
    cdef list owners
    cdef readonly object weights  # the array that `weighted` was given, or None


cdef Array as_array(object array) except *
cdef Distances wrap_source(Source source, list owners)
