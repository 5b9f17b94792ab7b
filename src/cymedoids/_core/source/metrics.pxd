from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team
from cymedoids._core.simd.table cimport Array
from cymedoids._core.source.base cimport Source

cdef double cell(const Array* array, intp row, intp column) noexcept nogil
cdef double diagonal_noise(double typical) noexcept nogil
cdef bint allows_missing(const char* name) noexcept nogil
cdef void set_metric(Team* team, Source* source, const char* name, double largest) noexcept nogil
