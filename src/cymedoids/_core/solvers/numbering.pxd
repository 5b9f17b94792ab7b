from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team
from cymedoids._core.source.base cimport Source

cdef bint number_like(
    Team* team, const Source* source, const intp[::1] given, intp[::1] medoids
) noexcept nogil
