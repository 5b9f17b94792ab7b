from cymedoids._core.clustering cimport Clustering, Options
from cymedoids._core.distance cimport Source
from cymedoids._core.team cimport Team

cdef void exact_search(
    Team* team, Source* source, const Options* options, Clustering* result
) noexcept nogil
