from cymedoids._core.runtime.team cimport Team
from cymedoids._core.source.base cimport Source

cdef void keep_as_words(Team* team, Source* source) noexcept nogil
