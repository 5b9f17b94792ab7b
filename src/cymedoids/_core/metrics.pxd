from cymedoids._core.distance cimport Source
from cymedoids._core.team cimport Team

cdef bint allows_missing(const char* name) noexcept nogil
cdef void set_metric(Team* team, Source* source, const char* name, double largest) noexcept nogil
