from libc.stdint cimport uint64_t

from cymedoids._core.runtime.team cimport Team
from cymedoids._core.solvers.clustering cimport Clustering, Options
from cymedoids._core.source.base cimport Source

cdef void search_locally(
    Team* team, const Source* source, const Options* options, bint is_pilot, uint64_t* seed,
    Clustering* result,
) noexcept nogil
