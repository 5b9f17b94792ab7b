from cymedoids._core.runtime.team cimport Team
from cymedoids._core.simd.table cimport Array
from cymedoids._core.source.declarations cimport Declaration

cdef void refuse_one_triangle(Team* team, const Array* matrix) noexcept nogil
cdef void refuse_distances(Team* team, const Array* rows) noexcept nogil
cdef void refuse_lookalikes(
    Team* team, const Declaration* declared, const Array* rows, const Array* others
) noexcept nogil


cdef inline double diagonal_noise(double typical) noexcept nogil:
    """A root or an arc cosine turns float32's rounding into a thousandth of a distance."""
    return 0.01 * typical
