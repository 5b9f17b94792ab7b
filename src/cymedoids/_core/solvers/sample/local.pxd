from libc.stdint cimport uint64_t

from cymedoids._core.runtime.team cimport Team
from cymedoids._core.solvers.clustering cimport Clustering, Options
from cymedoids._core.source.base cimport Source

cdef enum Role:
    PILOT    # its rows are a first, small sample
    SAMPLED  # they are a round's sample and nominees
    WHOLE    # they are all there are, so the result gets exact labels, costs and loss

cdef double search_locally(
    Team* team, const Source* source, const Options* options, Role role, bint is_rough,
    uint64_t* seed, Clustering* result,
) noexcept nogil
