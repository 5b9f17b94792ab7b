from libc.stdint cimport uint8_t

from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team
from cymedoids._core.source.base cimport Source

cdef void mark_full_rows(Team* team, const Source* source, intp k, uint8_t* marks) noexcept nogil
