from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team
from cymedoids._core.runtime.views cimport flag
from cymedoids._core.simd.table cimport Picks
from cymedoids._core.source.base cimport Source

ctypedef void (*FindNearest)(
    Team* team, const Source* source, Picks points, Picks medoids,
    intp[::1] labels, double[::1] costs,
) noexcept nogil

cdef void settle_the_rest(
    Team* team, const Source* source, Picks points, Picks medoids,
    intp[::1] labels, double[::1] costs, FindNearest find,
) noexcept nogil
cdef void find_nearest(
    Team* team, const Source* source, Picks points, Picks medoids,
    intp[::1] labels, double[::1] costs,
) noexcept nogil
cdef double settle_labels(
    const Source* source, Picks medoids, intp[::1] labels, double[::1] costs
) noexcept nogil
cdef double assign(Team* team, const Source* source, Picks medoids, intp[::1] labels) noexcept nogil
cdef void reassign(
    Team* team, const Source* source, Picks medoids, const flag[::1] moved,
    intp[::1] labels, double[::1] costs,
) noexcept nogil
