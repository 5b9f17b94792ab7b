from cymedoids._core.runtime.team cimport Team
from cymedoids._core.solvers.clustering cimport Clustering
from cymedoids._core.source.base cimport Source

cdef void mark_outliers(
    Team* team, const Source* source, double limit, Clustering* result, double* wanted
) noexcept nogil
