from cymedoids._core.runtime.team cimport Team
from cymedoids._core.distance cimport Source

cdef void find_symmetry(Team* team, Source* source) noexcept nogil
