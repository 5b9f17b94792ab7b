from cymedoids._core.runtime.team cimport Team
from cymedoids._core.source.base cimport Source

cdef bint admit_infinity(Team* team, Source* source) noexcept nogil
cdef bint failed_at_infinity(Team* team, Source* source) noexcept nogil
cdef void price_infinity(Source* source) noexcept nogil
cdef bint require_served(Team* team, const Source* source, const double[::1] costs) noexcept nogil
