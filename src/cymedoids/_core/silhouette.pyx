"""Silhouette values (Rousseeuw 1987), in one pass and without an n × k table."""

from cython.view cimport indirect_contiguous as by_row
from libc.math cimport INFINITY
from libc.stdint cimport int64_t
from libc.stdio cimport snprintf
from libc.string cimport memset

from cymedoids._core.distance cimport Panel, Tile, borrow_panel
from cymedoids._core.runtime.call cimport Call
from cymedoids._core.runtime.platform cimport ceil_div, real, round_up
from cymedoids._core.runtime.team cimport (
    BAD_INPUT,
    MESSAGE_SIZE,
    TASK_BUFFER,
    Worker,
    allocate,
    allocate_zeros,
    fail,
    memory_mark,
    release_since,
    run,
    scratch,
)
from cymedoids._core.runtime.views cimport view, view_2d
from cymedoids._core.simd.dispatch cimport kernels
from cymedoids._core.simd.table cimport BAND_ROWS, COLUMN_STEP, Picks, Term, part, span
from cymedoids._core.source.base cimport (
    MATRIX,
    all_points,
    note_full_pass,
    reads_across,
    transposed,
    weight_of,
)
from cymedoids._core.source.handle cimport Distances
from cymedoids._core.sums cimport Plan, Totals, add_plan, plan_terms
from cymedoids._core.tiles cimport Scan, plan_scan, scan_block, task_columns, tile_columns

cdef enum:
    MOST_SUMS = 1 << 16  # clusters × points that one task holds


cdef struct Silhouette:
    const Source* source
    Source flipped  # a point's distances to the others are a column here, so lanes run over points
    Plan plan
    bint by_rows    # the source is stored by rows, and is read that way instead
    const Term* terms
    const intp* labels
    intp n_clusters
    const double* cluster_weights
    intp width      # the points that are scored together
    intp share      # the points of one task
    double* out

cdef struct Band:
    const Term* terms
    double* sums


cdef void sum_columns(
    Worker* worker, const Silhouette* each, Picks points, double[:, ::1] sums
) noexcept nogil:
    cdef Panel panel = borrow_panel(worker, &each.flipped, points)
    cdef Totals totals = Totals(&sums[0, 0], each.width, NULL, 0)
    add_plan(worker, &each.flipped, &each.plan, &panel, 0, points.count, totals)


cdef void add_band(void* job, Tile* tile, const real[::by_row, ::1] distances) noexcept nogil:
    cdef Band* band = <Band*>job
    cdef intp r
    for r in range(distances.shape[0], BAND_ROWS):  # the kernel takes whole bands
        tile.rows[r] = tile.next_rows[r] = tile.rows[0]
    tile.doubtful = kernels.sum_by_group(
        tile.rows, tile.next_rows, real is float, distances.shape[1],
        band.terms + tile.first_column, band.sums,
    )


cdef void sum_rows(
    Worker* worker, const Silhouette* each, Picks points, double[:, ::1] sums
) noexcept nogil:
    cdef Band band = Band(each.terms, &sums[0, 0])
    cdef Picks everybody = all_points(each.source)
    cdef Scan scan = plan_scan(
        each.source, everybody, everybody, add_band[float], add_band[double], &band
    )
    scan.height, scan.width, scan.visitor_checks = BAND_ROWS, tile_columns(each.source), True
    scan_block(worker, scan, points, everybody)


cdef void score_band(Worker* worker, const Silhouette* each, Picks points) noexcept nogil:
    cdef intp n = each.source.n_points, k = each.n_clusters, count = points.count, c, p
    cdef intp size = (k + 1) * each.width * sizeof(double)
    cdef double[:, ::1] sums = view_2d(
        <double*>scratch(worker, TASK_BUFFER, size), k + 1, each.width
    )
    cdef double[::1] out = view(each.out, n)[points.first:]
    cdef const intp[::1] labels = view(each.labels, n)[points.first:]
    cdef const double[::1] cluster_weights = view(each.cluster_weights, k)
    cdef double mean, nearest, weight, within
    if worker.team.status:
        return
    cdef double[::1] own_sums = sums[k]
    memset(&sums[0, 0], 0, size)
    if each.by_rows:
        sum_rows(worker, each, points, sums)
    else:
        sum_columns(worker, each, points, sums)

    for p in range(count):
        own_sums[p], out[p] = sums[labels[p], p], INFINITY
        sums[labels[p], p] = INFINITY
    for c in range(k):
        weight = cluster_weights[c]
        if weight > 0:
            for p in range(count):
                mean, nearest = sums[c, p] / weight, out[p]
                out[p] = mean if mean < nearest else nearest
    for p in range(count):
        within = mean_within(
            max(own_sums[p], 0.0), cluster_weights[labels[p]],
            weight_of(each.source, points.first + p),
        )
        out[p] = silhouette_value(within, max(out[p], 0.0))


cdef void score_points(void* job, intp task, Worker* worker) noexcept nogil:
    cdef Silhouette* each = <Silhouette*>job
    cdef Picks points = part(span(0, each.source.n_points), task * each.share, each.share)
    cdef intp band
    for band in range(ceil_div(points.count, each.width)):
        score_band(worker, each, part(points, band * each.width, each.width))


cdef void silhouette(
    Team* team, Source* source, const intp* labels, intp n_clusters, double* out
) noexcept nogil:
    """One value a point. Point i is judged by its own row, d(i, j) over the other points j."""
    cdef int64_t mark = memory_mark(team)
    cdef intp n = source.n_points, point, c, n_filled = 0
    cdef Term* terms = <Term*>allocate(team, n, sizeof(Term))
    cdef double* weights = <double*>allocate_zeros(team, n_clusters, sizeof(double))
    cdef Silhouette job
    cdef char* message
    if team.status:
        return
    for point in range(n):
        terms[point] = Term(point, labels[point], weight_of(source, point), INFINITY, INFINITY)
        weights[labels[point]] += weight_of(source, point)
    for c in range(n_clusters):
        n_filled += weights[c] > 0
    if n_filled < 2:
        message = fail(team, BAD_INPUT)
        if message != NULL:
            snprintf(
                message, MESSAGE_SIZE,
                "labels name only one cluster with any weight; a silhouette needs at least two",
            )
        return

    job.source, job.flipped, job.labels, job.out = source, transposed(source), labels, out
    job.n_clusters, job.cluster_weights = n_clusters, weights
    job.by_rows, job.terms = source.kind == MATRIX and not reads_across(source), terms
    if job.by_rows:
        job.width, job.share = BAND_ROWS, 8 * BAND_ROWS
    else:
        job.plan = plan_terms(team, &job.flipped, terms, n, n_clusters)
        job.width = job.share = min(
            task_columns(team, &job.flipped, n),
            round_up(ceil_div(MOST_SUMS, n_clusters), COLUMN_STEP),
        )
    run(team, score_points, &job, ceil_div(n, job.share), (source.nanoseconds + 0.1) * n * n)
    note_full_pass(team, source)
    release_since(team, mark)


def write_silhouettes(
    Call call, Distances distances, const intp[::1] labels, intp n_clusters, double[::1] out
):
    """Fill `out` with each point's silhouette. Labels run from 0 to `n_clusters` - 1."""
    with call, nogil:
        silhouette(&call.team, &distances.source, &labels[0], n_clusters, &out[0])
