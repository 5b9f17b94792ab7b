from libc.stdint cimport uint64_t

from cymedoids._core.clustering cimport Clustering, Options, Start
from cymedoids._core.distance cimport Source
from cymedoids._core.platform cimport intp
from cymedoids._core.team cimport Team

cdef intp sample_size(intp n_points, intp n_clusters) noexcept nogil
cdef bint swap_is_affordable(const Source* source, intp n_clusters) noexcept nogil
cdef void sample_search(
    Team* team, Source* source, const Options* options, Start start, intp n_given, uint64_t* seed,
    Clustering* result,
) noexcept nogil
