from libc.stdint cimport uint64_t

from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team
from cymedoids._core.source.base cimport Source

cdef double perturb(
    Team* team, Source* source, intp[::1] best, intp n_fixed, const double[::1] promise,
    double work, uint64_t* seed,
) noexcept nogil
