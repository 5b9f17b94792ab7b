"""Some points' distances to their two nearest medoids, found afresh."""

from cython.view cimport indirect_contiguous as by_row
from libc.math cimport INFINITY

from cymedoids._core.distance cimport Tile
from cymedoids._core.runtime.platform cimport real
from cymedoids._core.simd.table cimport pick
from cymedoids._core.source.base cimport weight_of
from cymedoids._core.tiles cimport Scan, plan_scan, scan_rows

cdef struct Job:
    const Source* source
    NearestTwo* by_point


cdef void rank_medoids(void* job, Tile* tile, const real[::by_row, ::1] distances) noexcept nogil:
    cdef Job* out = <Job*>job
    cdef NearestTwo two
    cdef intp r, slot, point
    for r in range(distances.shape[0]):
        point = pick(tile.points, r)
        two = NearestTwo(INFINITY, INFINITY, weight_of(out.source, point), 0)
        for slot in range(distances.shape[1]):
            offer(&two, slot, max(distances[r, slot], 0.0))
        out.by_point[point] = two


cdef void find_nearest_two(
    Team* team, const Source* source, Picks points, Picks medoids, NearestTwo* by_point
) noexcept nogil:
    cdef Job job = Job(source, by_point)
    cdef Scan scan = plan_scan(
        source, points, medoids, rank_medoids[float], rank_medoids[double], &job
    )
    if points.count and not team.status:
        scan_rows(team, scan)
