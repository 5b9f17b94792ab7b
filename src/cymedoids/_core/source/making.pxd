from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team
from cymedoids._core.simd.table cimport Array
from cymedoids._core.source.base cimport ComputeTile, Source, SourceKind

cdef double rounding_noise(double typical, bint single) noexcept nogil

cdef Source blank_source(
    SourceKind kind, intp n_points, intp n_candidates, bint same_points
) noexcept nogil
cdef Source matrix_source(Team* team, Array matrix, bint same_points) noexcept nogil
cdef Source condensed_source(Team* team, Array vector, intp n_points) noexcept nogil
cdef Source computed_source(
    ComputeTile compute, void* context, intp n_points, intp n_candidates, bint same_points,
    double nanoseconds,
) noexcept nogil
