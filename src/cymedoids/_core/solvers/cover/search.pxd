from libc.stdint cimport uint64_t

from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team
from cymedoids._core.solvers.clustering cimport Clustering, Options
from cymedoids._core.source.base cimport Source

cdef double cover(
    Team* team, const Source* source, const Options* options, double radius, bint named,
    Clustering* result, double* costs,
) noexcept nogil
cdef bint mend(
    Team* team, const Source* source, double radius, intp n_fixed, uint64_t seed, Clustering* result
) noexcept nogil
