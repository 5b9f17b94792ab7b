from cymedoids._core.clustering cimport Clustering, Options
from cymedoids._core.runtime.team cimport Team
from cymedoids._core.source.distance cimport Source

cdef bint search_by_lists(
    Team* team, Source* source, Source* guide, const Options* options, Clustering* result
) noexcept nogil
