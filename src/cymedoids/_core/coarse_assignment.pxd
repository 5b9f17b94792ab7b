from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team
from cymedoids._core.simd.table cimport Picks
from cymedoids._core.source.base cimport Source

cdef bint coarse_assignment_pays(const Source* source, intp n_points, intp k) noexcept nogil
cdef void settle_coarsely(
    Team* team, const Source* source, Picks points, Picks medoids,
    intp[::1] labels, double[::1] costs,
) noexcept nogil
