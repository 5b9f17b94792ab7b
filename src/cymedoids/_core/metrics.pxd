from cymedoids._core.distance cimport Source
from cymedoids._core.kernels.table cimport Array
from cymedoids._core.platform cimport intp
from cymedoids._core.team cimport Team

cdef double cell(const Array* array, intp row, intp column) noexcept nogil
cdef bint allows_missing(const char* name) noexcept nogil
cdef void set_metric(Team* team, Source* source, const char* name, double largest) noexcept nogil
