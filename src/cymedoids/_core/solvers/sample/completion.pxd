from libc.stdint cimport uint64_t

from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team
from cymedoids._core.solvers.sample.lists cimport Lists
from cymedoids._core.source.base cimport Source

cdef void complete_lists(
    Team* team, const Source* source, const uint64_t[:, ::1] nearest, Lists lists,
    const intp[::1] numbers,
) noexcept nogil
