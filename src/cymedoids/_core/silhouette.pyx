"""Silhouette values (Rousseeuw 1987), in one pass and without an n × k table."""

from libc.math cimport INFINITY
from libc.stdint cimport int64_t
from libc.stdio cimport snprintf
from libc.string cimport memset

from cymedoids._core.simd.dispatch cimport kernels
from cymedoids._core.simd.table cimport BAND_ROWS, COLUMN_STEP, Picks, Term, part, span
from cymedoids._core.runtime.call cimport Call
from cymedoids._core.runtime.platform cimport ceil_div, round_up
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
from cymedoids._core.distance cimport (
    MATRIX,
    Panel,
    Tile,
    borrow_panel,
    check_tile,
    fetch_unchecked,
    look_ahead,
    note_full_pass,
    reads_across,
    task_columns,
    tile_columns,
    transposed,
    weight_of,
)
from cymedoids._core.source.handle cimport Distances
from cymedoids._core.sums cimport Plan, Totals, add_plan, plan_terms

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


cdef void sum_columns(
    Worker* worker, const Silhouette* each, Picks points, double* sums
) noexcept nogil:
    cdef Panel panel = borrow_panel(worker, &each.flipped, points)
    cdef Totals totals = Totals(sums, each.width, NULL, 0)
    add_plan(worker, &each.flipped, &each.plan, &panel, 0, points.count, totals)


cdef void sum_rows(
    Worker* worker, const Silhouette* each, Picks points, double* sums
) noexcept nogil:
    cdef const Source* source = each.source
    cdef intp n = source.n_points, width = tile_columns(source), first = 0, count, r
    cdef Picks next_band = part(span(0, n), points.first + BAND_ROWS, points.count)
    cdef Panel everybody = borrow_panel(worker, source, span(0, n))
    cdef Tile tile
    while first < n:
        count = min(width, n - first)
        if not fetch_unchecked(worker, source, points, &everybody, first, count, &tile):
            break
        if first + width < n:
            look_ahead(source, points, &everybody, first + width, &tile)
        else:
            look_ahead(source, next_band, &everybody, 0, &tile)
        for r in range(points.count, BAND_ROWS):
            tile.rows[r] = tile.next_rows[r] = tile.rows[0]
        if kernels.sum_by_group(
            <const void**>tile.rows, <const void**>tile.next_rows, source.single,
            count, each.terms + first, sums,
        ):
            check_tile(worker.team, source, points, part(everybody.ids, first, count), &tile)
        first += width


cdef void score_band(Worker* worker, const Silhouette* each, Picks points) noexcept nogil:
    cdef intp count = points.count, size = (each.n_clusters + 1) * each.width * sizeof(double), c, p
    cdef double* sums = <double*>scratch(worker, TASK_BUFFER, size)
    cdef double* out = each.out + points.first
    cdef const intp* labels = each.labels + points.first
    cdef double mean, nearest, weight, within
    if worker.team.status:
        return
    cdef double* own_sums = sums + each.n_clusters * each.width
    memset(sums, 0, size)
    if each.by_rows:
        sum_rows(worker, each, points, sums)
    else:
        sum_columns(worker, each, points, sums)

    for p in range(count):
        own_sums[p], out[p] = sums[labels[p] * each.width + p], INFINITY
        sums[labels[p] * each.width + p] = INFINITY
    for c in range(each.n_clusters):
        weight = each.cluster_weights[c]
        for p in range(count if weight > 0 else 0):
            mean, nearest = sums[c * each.width + p] / weight, out[p]
            out[p] = mean if mean < nearest else nearest
    for p in range(count):
        within = mean_within(
            max(own_sums[p], 0.0), each.cluster_weights[labels[p]],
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
