from cymedoids._core.distance cimport Source
from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team

cdef bint number_like(
    Team* team, const Source* source, const intp* given, intp n_given, intp* medoids, intp k
) noexcept nogil
