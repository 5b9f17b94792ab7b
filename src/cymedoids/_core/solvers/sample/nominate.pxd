from libc.stdint cimport uint64_t

from cymedoids._core.runtime.ordering cimport Groups
from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team
from cymedoids._core.solvers.sample.neighbours cimport Neighbours
from cymedoids._core.source.base cimport Source

cdef enum:
    MOST_NOMINEES = 16  # from one cluster. If it has more candidates, half as many win

cdef Groups nominate(
    Team* team, const Source* source, const Neighbours* neighbours, const intp[::1] homes,
    const double[::1] costs, uint64_t seed,
) noexcept nogil
