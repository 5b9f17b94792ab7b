from cymedoids._core.runtime.team cimport Team
from cymedoids._core.source.base cimport Source
from cymedoids._core.source.declarations cimport Declaration

cdef void whiten_source(
    Team* team, const Declaration* declared, const double[::1] table, Source* source
) noexcept nogil
