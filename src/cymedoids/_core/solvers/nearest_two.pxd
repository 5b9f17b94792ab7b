from libc.stdint cimport int32_t

from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team
from cymedoids._core.simd.table cimport Picks
from cymedoids._core.solvers.swap.solution cimport NearestTwo
from cymedoids._core.source.base cimport Source

cdef void find_nearest_two(
    Team* team, const Source* source, Picks points, Picks medoids, NearestTwo* by_point
) noexcept nogil


cdef inline void offer(NearestTwo* point, intp slot, double distance) noexcept nogil:
    point.second = min(point.second, max(point.nearest, distance))
    if distance < point.nearest:
        point.nearest, point.slot = distance, <int32_t>slot
