from cymedoids._core.runtime.team cimport Team
from cymedoids._core.solvers.clustering cimport Clustering, Options
from cymedoids._core.source.base cimport Source

cdef void swap_search(
    Team* team, Source* source, const Options* options, Clustering* result
) noexcept nogil
cdef int swap_search_with(
    Team* team, Source* source, const Options* options, Clustering* result, int allowed
) noexcept nogil
