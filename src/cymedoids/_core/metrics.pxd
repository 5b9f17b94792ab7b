from cymedoids._core.distance cimport Source
from cymedoids._core.team cimport Team

cdef void set_metric(Team* team, Source* source, const char* name, double largest) noexcept nogil
