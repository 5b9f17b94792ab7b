from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team
from cymedoids._core.source.base cimport Source

cdef void own_distances(
    Team* team, const Source* source, const intp[::1] medoids, const intp[::1] labels,
    double[::1] out,
) noexcept nogil
