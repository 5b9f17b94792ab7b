from cymedoids._core.source.base cimport Source

cdef void remember_pairs(const Source* source, bint remember) noexcept nogil
