from libc.stdint cimport uint64_t

from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team
from cymedoids._core.solvers.capacitated.transport cimport Allotment

cdef bint pack(
    Team* team, Allotment* allotment, double margin, intp effort, uint64_t* seed
) noexcept nogil
