from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team
from cymedoids._core.simd.table cimport Picks
from cymedoids._core.source.base cimport Source

cdef bint can_look_nearby(const Source* source, intp k) noexcept nogil
cdef void assign_nearby(
    Team* team, const Source* source, const intp* old_medoids, Picks medoids,
    intp* labels, double* costs,
) noexcept nogil
