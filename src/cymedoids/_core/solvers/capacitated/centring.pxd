from libc.stdint cimport uint64_t

from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team
from cymedoids._core.runtime.views cimport flag
from cymedoids._core.solvers.capacitated.limits cimport Capacities
from cymedoids._core.solvers.capacitated.transport cimport Allotment
from cymedoids._core.source.base cimport Source

cdef void find_centres(
    Team* team, const Source* source, const Capacities* capacities, Allotment* allotment,
    const intp[::1] medoids, const flag[::1] wanted, uint64_t seed, intp[::1] centres,
) noexcept nogil
