from libc.stdint cimport uint64_t

from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team
from cymedoids._core.source.base cimport Source

cdef void label_from_links(
    Team* team, const Source* source, const float[::1] errors, const intp[::1] medoids,
    const uint64_t[:, ::1] nearest, intp[::1] labels, double[::1] costs,
) noexcept nogil
