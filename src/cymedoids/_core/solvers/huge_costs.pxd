from cymedoids._core.runtime.team cimport Team
from cymedoids._core.solvers.clustering cimport Clustering, Options
from cymedoids._core.source.base cimport Source

cdef bint may_hide_forbidden_pairs(const Source* source, const Options* options) noexcept nogil
cdef bint avoid_huge_costs(
    Team* team, Source* source, const Options* options, Clustering* result
) noexcept nogil
