from cymedoids._core.runtime.team cimport Team
from cymedoids._core.solvers.capacitated.limits cimport Limits
from cymedoids._core.solvers.clustering cimport Clustering, Options
from cymedoids._core.source.base cimport Source

cdef void solve_within_limits(
    Team* team, const Source* source, const Options* options, const Limits* limits,
    Clustering* result, double* costs=*,
) noexcept nogil
