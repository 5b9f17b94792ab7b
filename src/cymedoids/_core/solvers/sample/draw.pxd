from libc.stdint cimport uint64_t

from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team
from cymedoids._core.simd.table cimport Picks
from cymedoids._core.source.base cimport Source

cdef struct Sample:
    Picks points
    const double* weights  # by position among them

cdef double[::1] draw_pilot(
    Team* team, const Source* source, intp size, uint64_t seed
) noexcept nogil
cdef double[::1] draw_sample(
    Team* team, const Source* source, const intp[::1] medoids, const intp[::1] labels,
    const double[::1] costs, intp size, uint64_t seed,
) noexcept nogil
cdef Sample select_points(
    Team* team, const Source* source, const double[::1] weights, const intp[::1] also
) noexcept nogil
cdef Source sampled(
    Team* team, const Source* source, Sample sample, Picks candidates
) noexcept nogil
