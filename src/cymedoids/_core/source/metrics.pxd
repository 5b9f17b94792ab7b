from cymedoids._core.runtime.team cimport Team
from cymedoids._core.simd.table cimport Array
from cymedoids._core.source.base cimport Source
from cymedoids._core.source.declarations cimport Declaration

cdef Source feature_source(
    Team* team, const Array* points, const Array* candidates, const Declaration* declared,
    const double[::1] parameters,
) noexcept nogil
