from cymedoids._core.runtime.team cimport Team
from cymedoids._core.solvers.clustering cimport Clustering, Options
from cymedoids._core.source.base cimport Source

cdef void search_by_table(
    Team* team, Source* source, const Source* guide, const Options* options, Clustering* result
) noexcept nogil
