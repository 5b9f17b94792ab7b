from libc.stdint cimport uint64_t

from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team
from cymedoids._core.solvers.clustering cimport Clustering, Options, Start
from cymedoids._core.source.base cimport Source

cdef void sample_search(
    Team* team, Source* source, const Options* options, Start start, intp n_given, uint64_t* seed,
    Clustering* result,
) noexcept nogil
