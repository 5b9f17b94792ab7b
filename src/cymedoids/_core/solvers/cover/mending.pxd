from cymedoids._core.runtime.team cimport Team
from cymedoids._core.solvers.clustering cimport Clustering
from cymedoids._core.source.base cimport Source

# Between the ordinary costs in a plan and the huge ones.
cdef struct Gap:
    double ordinary  # the highest of them
    double limit     # huge costs are above this; infinity if there is no sign of any

cdef Gap find_gap(Team* team, const Source* source, const Clustering* result) noexcept nogil
cdef Source soften(Team* team, const Source* source, Gap gap) noexcept nogil
cdef bint stress_unserved(
    Team* team, const Source* source, Gap gap, const Clustering* result, Source* softened
) noexcept nogil
cdef bint require_allowed_plan(
    Team* team, const Source* source, const Clustering* result, double[::1] costs
) noexcept nogil
