from cymedoids._core.runtime.team cimport Team
from cymedoids._core.simd.table cimport Array

cdef void refuse_one_triangle(Team* team, const Array* matrix) noexcept nogil
cdef void refuse_distances(Team* team, const Array* rows) noexcept nogil
cdef void refuse_radians(Team* team, const Array* places, const Array* others) noexcept nogil
cdef void refuse_packed(Team* team, const Array* rows, const Array* others) noexcept nogil
