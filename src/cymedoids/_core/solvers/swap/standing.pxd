# Where a point stands: its distances to the nearest medoid, in `slot`, and to the second nearest.

from libc.stdint cimport int32_t

cdef struct Standing:
    double first
    double second
    double weight
    int32_t slot


cdef inline Standing standing_of(
    double first, double second, double weight, int32_t slot, double loss
) noexcept nogil:
    # No exchange pays if it costs one point more than the whole loss. Counting only that much
    # changes no decision, and keeps a huge second distance from swamping the sums.
    if weight * (second - first) > 2 * loss:
        second = first + 2 * loss / weight
    return Standing(first, second, weight, slot)
