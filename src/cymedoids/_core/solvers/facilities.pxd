from cymedoids._core.runtime.team cimport Team
from cymedoids._core.solvers.clustering cimport Clustering, Options
from cymedoids._core.source.base cimport Source

cdef void swap_with_any_costs(
    Team* team, Source* source, const Options* options, Clustering* result
) noexcept nogil
cdef double label_points(Team* team, const Source* source, Clustering* result) noexcept nogil
