from libc.stdint cimport uint64_t

from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team
from cymedoids._core.solvers.clustering cimport Start
from cymedoids._core.source.base cimport Source

cdef void choose_start(
    Team* team, Source* source, Start start, intp[::1] medoids, intp n_given, uint64_t* seed
) noexcept nogil
