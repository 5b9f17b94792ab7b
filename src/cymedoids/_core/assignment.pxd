from cymedoids._core.simd.table cimport Picks
from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team
from cymedoids._core.distance cimport Source

cdef void find_nearest(
    Team* team, const Source* source, Picks points, Picks medoids, intp* labels, double* costs
) noexcept nogil
cdef double settle_labels(
    const Source* source, Picks medoids, intp* labels, double* costs
) noexcept nogil
cdef double assign(Team* team, const Source* source, Picks medoids, intp* labels) noexcept nogil
