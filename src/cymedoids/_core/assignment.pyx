"""Assigning points to their nearest medoids."""

from cymedoids._core.simd.dispatch cimport kernels
from cymedoids._core.simd.table cimport (
    COLUMN_STEP,
    Nearest,
    listing,
    part,
    pick,
    real_size,
    span,
    value_at,
)
from cymedoids._core.runtime.call cimport Call
from cymedoids._core.runtime.platform cimport ceil_div, round_up
from cymedoids._core.runtime.team cimport TASK_BUFFER, Task, Worker, allocate, release, run, scratch
from cymedoids._core.distance cimport (
    FEATURES,
    MATRIX,
    MAX_TILE_ROWS,
    Panel,
    Tile,
    borrow_panel,
    close_panel,
    fetch,
    open_panel,
    reads_across,
    tile_rows,
    transposed,
    weight_of,
)
from cymedoids._core.source.handle cimport Distances
from cymedoids._core.source.matrix cimport check_distances


cdef enum:
    MOST_FEATURES_ACROSS = 64  # packing longer rows into lanes costs more than it saves


cdef struct Assignment:
    Source source
    Picks points
    Picks medoids
    Panel panel
    intp share  # the points of one task
    intp* labels
    double* costs


cdef void assign_by_rows(void* job, intp task, Worker* worker) noexcept nogil:
    """A row for each point, with lanes across the medoids."""
    cdef Assignment* each = <Assignment*>job
    cdef intp first = task * each.share, k = each.medoids.count, r, label
    cdef Picks rows = part(each.points, first, each.share)
    cdef Tile tile
    if fetch(worker, &each.source, rows, &each.panel, 0, k, &tile):
        for r in range(rows.count):
            label = kernels.first_smallest(tile.rows[r], each.source.single, k)
            each.labels[first + r] = label
            each.costs[first + r] = value_at(tile.rows[r], each.source.single, label)


cdef void assign_by_columns(void* job, intp task, Worker* worker) noexcept nogil:
    """The source is transposed: a row for each medoid, with lanes across the points."""
    cdef Assignment* each = <Assignment*>job
    cdef bint single = each.source.single
    cdef intp first = task * each.share, size = each.share * real_size(single), p
    cdef Picks points = part(each.points, first, each.share)
    cdef Panel panel = borrow_panel(worker, &each.source, points)
    cdef char* room = <char*>scratch(worker, TASK_BUFFER, 3 * size)
    cdef Tile tile
    if not fetch(worker, &each.source, each.medoids, &panel, 0, points.count, &tile):
        return
    cdef Nearest nearest = Nearest(single, room, room + size, room + 2 * size)
    kernels.rank_columns(
        &nearest, <const void**>tile.rows, each.medoids.count, span(0, points.count), NULL, NULL
    )
    for p in range(points.count):
        each.labels[first + p] = <intp>value_at(nearest.slots, single, p)
        each.costs[first + p] = value_at(nearest.first, single, p)


cdef bint has_quick_columns(const Source* source, Picks points) noexcept nogil:
    if source.kind == FEATURES:
        return source.metric.width <= MOST_FEATURES_ACROSS and points.count >= 4 * COLUMN_STEP
    return source.kind == MATRIX and reads_across(source)


cdef void find_nearest(
    Team* team, const Source* source, Picks points, Picks medoids, intp* labels, double* costs
) noexcept nogil:
    """For points[p]: the position of its nearest medoid, the first on a tie, and the distance."""
    cdef intp k = medoids.count
    cdef Assignment job = Assignment(
        source[0], points, medoids, Panel(span(0, 0), NULL), tile_rows(source, k), labels, costs
    )
    cdef Task task = assign_by_rows
    if source.kind == MATRIX and source.symmetric and not reads_across(source):
        job.source = transposed(source)  # a medoid's row lies together, unlike its column
    if k <= MAX_TILE_ROWS and has_quick_columns(&job.source, points):
        job.source, task = transposed(&job.source), assign_by_columns
        job.share = round_up(job.share, COLUMN_STEP)
    else:
        job.panel = open_panel(team, &job.source, medoids)
    run(
        team, task, &job, ceil_div(points.count, job.share),
        points.count * (5 + (0.2 + source.nanoseconds) * k),
    )
    close_panel(team, &job.panel)


cdef double settle_labels(
    const Source* source, Picks medoids, intp* labels, double* costs
) noexcept nogil:
    """Put each medoid in its own cluster, so that none is empty, and return the loss."""
    cdef double loss = 0, lost = 0, term, total
    cdef intp c, point
    for c in range(medoids.count if source.same_points else 0):
        labels[pick(medoids, c)], costs[pick(medoids, c)] = c, 0
    for point in range(source.n_points):  # Kahan's sum
        term = weight_of(source, point) * max(costs[point], 0.0) - lost
        total = loss + term
        lost = (total - loss) - term
        loss = total
    return loss


cdef double assign(Team* team, const Source* source, Picks medoids, intp* labels) noexcept nogil:
    """Label every point, and return the loss."""
    cdef double* costs = <double*>allocate(team, source.n_points, sizeof(double))
    cdef double loss = 0
    find_nearest(team, source, span(0, source.n_points), medoids, labels, costs)
    if not team.status:
        loss = settle_labels(source, medoids, labels, costs)
    release(team, costs)
    return loss


def nearest_medoids(
    Call call, Distances distances, const intp[::1] medoids, intp[::1] labels, double[::1] costs
):
    """Fill in each point's nearest medoid, as a position in `medoids`, and its distance."""
    cdef Source* source = &distances.source
    with call, nogil:
        find_nearest(
            &call.team, source, span(0, source.n_points), listing(&medoids[0], medoids.shape[0]),
            &labels[0], &costs[0],
        )
        check_distances(&call.team, source)
