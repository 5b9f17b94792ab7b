"""The medoid silhouette (Van der Laan, Pollard and Bryan 2003), at k distances a point."""

from libc.math cimport INFINITY

from cymedoids._core.distance cimport Panel, Tile, open_panel
from cymedoids._core.runtime.call cimport Call
from cymedoids._core.runtime.platform cimport ceil_div, intp, real
from cymedoids._core.runtime.team cimport Worker, run
from cymedoids._core.silhouette cimport silhouette_value
from cymedoids._core.simd.table cimport Picks, listing, part, span
from cymedoids._core.source.base cimport Source
from cymedoids._core.source.handle cimport Distances
from cymedoids._core.tiles cimport fetch, tile_rows


cdef struct Scoring:
    const Source* source
    Panel medoids
    intp height
    double least_width
    double* out


cdef inline double score_row(const real* row, intp k, double least_width) noexcept nogil:
    cdef real first = INFINITY, second = INFINITY, larger
    cdef intp c
    for c in range(k):
        larger = max(first, row[c])
        second = min(second, larger)
        first = min(first, row[c])
    return silhouette_value(max(first, least_width), max(second, 0.0))


cdef void score_rows(void* job, intp task, Worker* worker) noexcept nogil:
    cdef Scoring* each = <Scoring*>job
    cdef Picks rows = part(span(0, each.source.n_points), task * each.height, each.height)
    cdef intp k = each.medoids.ids.count, r
    cdef double least_width = each.least_width
    cdef Tile tile
    if fetch(worker, each.source, rows, &each.medoids, 0, k, &tile):
        for r in range(rows.count):
            if each.source.single:
                each.out[rows.first + r] = score_row(<const float*>tile.rows[r], k, least_width)
            else:
                each.out[rows.first + r] = score_row(<const double*>tile.rows[r], k, least_width)


def write_medoid_silhouettes(
    Call call, Distances distances, const intp[::1] medoids, double least_width, double[::1] out
):
    """Fill `out` with 1 - nearest / second nearest distance to two or more medoids.

    The nearest distance counts as at least `least_width`.
    """
    cdef const Source* source = &distances.source
    cdef intp n = source.n_points, k = medoids.shape[0]
    cdef Scoring job
    with call, nogil:
        job = Scoring(
            source, open_panel(&call.team, source, listing(&medoids[0], k)),
            tile_rows(source, k), least_width, &out[0],
        )
        run(
            &call.team, score_rows, &job, ceil_div(n, job.height),
            n * (10 + (1 + source.nanoseconds) * k),
        )
