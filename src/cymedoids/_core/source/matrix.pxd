from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team
from cymedoids._core.source.base cimport Source

cdef void fill_matrix(Team* team, Source* source, void* out, intp out_stride) noexcept nogil
cdef bint fits_in_store(intp n_points, intp n_candidates, bint single) noexcept nogil
cdef void keep_if_expensive(Team* team, Source* source) noexcept nogil
cdef void check_distances(Team* team, Source* source) noexcept nogil
cdef double seconds_to_keep(const Source* source) noexcept nogil
cdef bint is_kept_unasked(const Source* source, intp k) noexcept nogil
