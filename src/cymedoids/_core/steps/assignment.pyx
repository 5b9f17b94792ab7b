"""Assigning points to their nearest medoids."""

from cymedoids._core.dispatch cimport kernels
from cymedoids._core.kernels.table cimport listing, part, pick, span, value_at
from cymedoids._core.runtime.call cimport Call
from cymedoids._core.runtime.platform cimport ceil_div
from cymedoids._core.runtime.team cimport Worker, allocate, release, run
from cymedoids._core.source.distance cimport (
    MATRIX,
    Panel,
    Tile,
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


cdef struct Assignment:
    const Source* source
    Picks points
    Panel medoids
    intp height
    intp* labels
    double* costs


cdef void assign_rows(void* job, intp task, Worker* worker) noexcept nogil:
    cdef Assignment* each = <Assignment*>job
    cdef intp first = task * each.height, k = each.medoids.ids.count, r, label
    cdef Picks rows = part(each.points, first, each.height)
    cdef Tile tile
    if fetch(worker, each.source, rows, &each.medoids, 0, k, &tile):
        for r in range(rows.count):
            label = kernels.first_smallest(tile.rows[r], each.source.single, k)
            each.labels[first + r] = label
            each.costs[first + r] = value_at(tile.rows[r], each.source.single, label)


cdef void find_nearest(
    Team* team, const Source* source, Picks points, Picks medoids, intp* labels, double* costs
) noexcept nogil:
    """For points[p]: the position of its nearest medoid, the first on a tie, and the distance."""
    cdef Source flipped = transposed(source)
    if source.kind == MATRIX and source.symmetric and not reads_across(source):
        source = &flipped  # a medoid's row lies together; its column costs a cache miss a point
    cdef Assignment job = Assignment(
        source, points, open_panel(team.caller, source, medoids),
        tile_rows(source, medoids.count), labels, costs,
    )
    run(
        team, assign_rows, &job, ceil_div(points.count, job.height),
        points.count * (10 + (1 + source.nanoseconds) * medoids.count),
    )
    close_panel(team, &job.medoids)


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
