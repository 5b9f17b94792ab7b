from cymedoids._core.distance cimport Source
from cymedoids._core.team cimport Team

cdef void find_symmetry(Team* team, Source* source) noexcept nogil
