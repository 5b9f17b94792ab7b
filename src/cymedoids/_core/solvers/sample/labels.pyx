"""Exact labels and costs from coarse links, without another look at all the medoids.

As in `coarse_assignment.pyx`, a point measures its favourite, and the rivals that rounding could
bring as near. Only if its horizon could be as near does it start afresh.
"""

from libc.stdint cimport int64_t

from cymedoids._core.assignment cimport find_nearest, settle_the_rest
from cymedoids._core.pairs cimport (
    BAND_POINTS,
    UNSETTLED,
    Band,
    encode_medoids,
    measure_offers,
    move_band,
    offer,
    open_band,
    prefetch_point,
    radius_of,
)
from cymedoids._core.runtime.platform cimport ceil_div
from cymedoids._core.runtime.team cimport Worker, memory_mark, release_since, run, stopped
from cymedoids._core.runtime.views cimport address, new_zeros, view, view_2d
from cymedoids._core.simd.table cimport SQUARES, Metric, Picks, part
from cymedoids._core.solvers.sample.neighbours cimport N_NEAREST, distance_of, index_of
from cymedoids._core.source.base cimport all_points, picks_of

cdef enum:
    TASK_BANDS = 32

cdef double VALUE_NANOSECONDS = 0.5

cdef struct Labelling:
    const Source* source
    const uint64_t* nearest
    const char* medoids         # encoded
    const float* errors         # by point
    const double* slot_errors   # and by slot, followed by the largest
    intp k
    intp* labels
    double* costs


cdef void settle_band(const Labelling* job, Band* band, intp first) noexcept nogil:
    cdef const Metric* metric = &job.source.metric
    cdef const uint64_t[:, ::1] nearest = view_2d(
        job.nearest + first * N_NEAREST, band.count, N_NEAREST
    )
    cdef const float[::1] errors = view(job.errors + first, band.count)
    cdef const double[::1] slot_errors = view(job.slot_errors, job.k + 1)
    cdef intp[::1] labels = view(band.labels, band.count)
    cdef double[::1] costs = view(band.costs, band.count)
    cdef intp point, rank
    cdef double radius, limit
    cdef uint64_t link
    for point in range(band.count):
        offer(band, point, index_of(nearest[point, 0]))
    measure_offers(band)

    for point in range(band.count):
        prefetch_point(job.source, all_points(job.source), first + band.count + point)
        radius = radius_of(metric, costs[point]) + errors[point]
        limit = distance_for(metric, radius + slot_errors[job.k])
        if distance_of(nearest[point, N_NEAREST - 1]) <= limit:
            labels[point] = UNSETTLED
            continue
        for rank in range(1, N_NEAREST):
            link = nearest[point, rank]
            if distance_of(link) > limit:
                break
            if distance_of(link) <= distance_for(metric, radius + slot_errors[index_of(link)]):
                offer(band, point, index_of(link))
    measure_offers(band)


cdef inline double distance_for(const Metric* metric, double length) noexcept nogil:
    return metric.output_scale * length * length if metric.kernel == SQUARES else length


cdef void settle_share(void* context, intp task, Worker* worker) noexcept nogil:
    cdef const Labelling* job = <Labelling*>context
    cdef Band band = open_band(worker, job.source, job.medoids)
    cdef Picks points
    cdef intp b
    if stopped(worker):
        return
    for b in range(task * TASK_BANDS, (task + 1) * TASK_BANDS):
        points = part(all_points(job.source), b * BAND_POINTS, BAND_POINTS)
        if points.count == 0 or not move_band(
            worker, &band, points, job.labels + points.first, job.costs + points.first
        ):
            return
        settle_band(job, &band, points.first)


cdef void label_from_links(
    Team* team, const Source* source, const float[::1] errors, const intp[::1] medoids,
    const uint64_t[:, ::1] nearest, intp[::1] labels, double[::1] costs,
) noexcept nogil:
    """The answer of `find_nearest`. The links and `errors` are from the source's coarse form."""
    cdef int64_t mark = memory_mark(team)
    cdef intp n = source.n_points, k = medoids.shape[0], slot
    cdef double[::1] slot_errors = new_zeros(team, k + 1)
    cdef Labelling job = Labelling(
        source, &nearest[0, 0], encode_medoids(team, source, picks_of(medoids)), address(errors),
        address(slot_errors), k, address(labels), address(costs),
    )
    if team.status:
        return
    for slot in range(k):
        slot_errors[slot] = errors[medoids[slot]]
        slot_errors[k] = max(slot_errors[k], slot_errors[slot])
    run(
        team, settle_share, &job, ceil_div(n, TASK_BANDS * BAND_POINTS),
        VALUE_NANOSECONDS * n * source.metric.width,
    )
    if not team.status:
        settle_the_rest(
            team, source, all_points(source), picks_of(medoids), labels, costs, find_nearest
        )
    release_since(team, mark)
