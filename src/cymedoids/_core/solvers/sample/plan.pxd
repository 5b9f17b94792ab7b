from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.source.base cimport Source

cdef intp pilot_size(intp n, intp k, double nanoseconds, bint is_warm_up) noexcept nogil
cdef intp sample_size(intp n, intp k) noexcept nogil
cdef bint is_searched_in_place(const Source* source, intp k) noexcept nogil
cdef bint is_too_small_to_sample(const Source* source, intp k) noexcept nogil
cdef bint swap_is_affordable(const Source* source, intp k) noexcept nogil
cdef intp affordable_runs(const Source* source, intp k) noexcept nogil
cdef bint is_round_cheap(const Source* source, intp k) noexcept nogil
cdef intp count_judges(intp n, intp k, intp round) noexcept nogil
cdef bint are_judges_few(intp n, intp k, intp round) noexcept nogil
cdef intp lists_to_complete(const Source* judged, intp k, bint is_first_round) noexcept nogil
cdef bint has_few_features(const Source* source) noexcept nogil
