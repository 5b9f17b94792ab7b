from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.source.base cimport Source

cdef enum:
    MOST_PAIRS = 32

cdef intp pair_room_bytes(const Source* source) noexcept nogil
cdef void measure_pairs(
    const Source* source, const char** rows, const char** others, char* room, double[::1] out
) noexcept nogil
