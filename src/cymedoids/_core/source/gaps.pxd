from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team
from cymedoids._core.runtime.views cimport flag
from cymedoids._core.simd.table cimport Array
from cymedoids._core.source.base cimport Source

cdef void mark_full_rows(Team* team, const Source* source, intp k, flag[::1] marks) noexcept nogil
cdef double farthest_possible(const Array* points, const Array* candidates) noexcept nogil
