from cymedoids._core.runtime.team cimport Team
from cymedoids._core.simd.table cimport Array, Metric
from cymedoids._core.source.declarations cimport Declaration

cdef struct Extent:
    double largest  # magnitude
    bint binary     # all the values are 0 or 1; told only for a metric with a kernel for bits

cdef void check_rows(
    Team* team, const Declaration* declared, const Metric* metric, const Array* features,
    Extent* extent,
) noexcept nogil
