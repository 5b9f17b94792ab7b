from libc.stdint cimport uint64_t

from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team
from cymedoids._core.source.base cimport Source

cdef bint guess_nearest_few(
    Team* team, const Source* source, const intp[::1] medoids, uint64_t[:, ::1] nearest
) noexcept nogil
