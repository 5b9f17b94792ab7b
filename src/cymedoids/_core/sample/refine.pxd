from libc.stdint cimport uint64_t

from cymedoids._core.clustering cimport Clustering, Options
from cymedoids._core.distance cimport Source
from cymedoids._core.team cimport Team

cdef void refine(
    Team* team, const Source* source, const Options* options, uint64_t* seed, Clustering* result,
    double* costs,
) noexcept nogil
