from cymedoids._core.runtime.team cimport Team
from cymedoids._core.source.base cimport Source

cdef void find_symmetry(Team* team, Source* source) noexcept nogil
cdef Source mirror_of(Team* team, const Source* source) noexcept nogil
