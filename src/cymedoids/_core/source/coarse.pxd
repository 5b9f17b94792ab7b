from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team, Worker
from cymedoids._core.simd.coarse.table cimport Centre
from cymedoids._core.simd.table cimport Array, Picks
from cymedoids._core.source.base cimport Source

# What rounding did to a source. Both are zero if it has no coarse form.
cdef struct Errors:
    # Of a distance near zero. That of a longer one is less than its bound by about the root of the
    # number of features.
    double typical
    const float* by_point  # as in CoarseRow

cdef Source coarse(Team* team, const Source* source, Errors* errors) noexcept nogil

cdef bint has_coarse_form(const Source* source) noexcept nogil
cdef Source coarse_source(const Source* source, Array points, Array candidates) noexcept nogil
cdef Centre find_centre(Team* team, const Source* source, Picks points) noexcept nogil
cdef Array coarse_rows(const void* room, intp n_rows, intp width) noexcept nogil
cdef void round_rows(
    Worker* worker, const Source* source, const void* encoded, Centre centre, Array out
) noexcept nogil
