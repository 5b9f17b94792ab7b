from cymedoids._core.runtime.team cimport Team
from cymedoids._core.solvers.clustering cimport Clustering, Options
from cymedoids._core.source.base cimport Source

cdef void solve(
    Team* team, const Source* source, const Options* options, Clustering* result, double* costs=*
) noexcept nogil
