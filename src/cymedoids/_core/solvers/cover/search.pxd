from cymedoids._core.runtime.team cimport Team
from cymedoids._core.solvers.clustering cimport Clustering, Options
from cymedoids._core.source.base cimport Source

cdef double cover(
    Team* team, const Source* source, const Options* options, double radius, bint named,
    Clustering* result,
) noexcept nogil
