from libc.stdint cimport uint64_t

from cymedoids._core.clustering cimport Start
from cymedoids._core.distance cimport Source
from cymedoids._core.platform cimport intp
from cymedoids._core.team cimport Team

cdef void choose_start(
    Team* team, Source* source, Start start, intp* medoids, intp n_given, intp k, uint64_t* seed
) noexcept nogil
