from cymedoids._core.distance cimport Source

cdef void remember_pairs(const Source* source, bint remember) noexcept nogil
