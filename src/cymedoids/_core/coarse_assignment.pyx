"""Each point's nearest medoid, where coarse distances rule out all but a few.

The medoid that looks nearest is measured exactly. So are its rivals: those that the rows' rounding
errors could bring as near. The answer is therefore that of the exact tiles, to the last bit.
"""

from libc.math cimport cbrt
from libc.stdint cimport int32_t, int64_t

from cymedoids._core.distance cimport Panel, Tile, fetch_unchecked, open_panel, row_of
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
from cymedoids._core.runtime.call cimport Call
from cymedoids._core.runtime.platform cimport ceil_div, round_up
from cymedoids._core.runtime.team cimport (
    TASK_BUFFER,
    Worker,
    allocate,
    memory_mark,
    release_since,
    run,
    scratch,
)
from cymedoids._core.runtime.views cimport address, fill, view
from cymedoids._core.simd.coarse.table cimport Centre, CoarseRow, coarse_row_bytes
from cymedoids._core.simd.dispatch cimport coarse_kernels, kernels, slowdown
from cymedoids._core.simd.table cimport (
    COLUMN_STEP,
    SELECT_SLACK,
    SQUARES,
    Array,
    part,
    real_size,
    span,
)
from cymedoids._core.source.base cimport all_points, picks_of, transposed
from cymedoids._core.source.coarse cimport (
    coarse_rows,
    coarse_source,
    find_centre,
    has_coarse_form,
    round_rows,
)
from cymedoids._core.source.handle cimport Distances

cdef enum:
    TRIAL_POINTS = 8  # a task's first band
    TASK_POINTS = 1024 + TRIAL_POINTS
    # What preparing costs, counted in the exact distances of a tile.
    MEDOID_COST = 80
    CENTRE_COST = 10000

cdef double MOST_TO_RISK = 0.05  # of the exact tiles' time, on preparations that may be in vain
cdef double RIVALS_A_POINT = 2   # as costly as rounding a point and measuring its favourite

# Rough nanoseconds on this processor. They choose between two ways to the same answer.
cdef struct Costs:
    double exact   # a point's row of exact distances
    double coarse  # its coarse ones, and all else for a point without rivals
    double rival

cdef struct Job:
    const Source* source
    Picks points
    intp* labels
    double* costs
    intp k
    Centre centre
    const char* medoids   # encoded
    const float* errors   # of the medoids' rounding
    Source squares        # coarse squared Euclidean distances to the medoids, as yet from no points
    Panel panel
    Costs nanoseconds


cdef Costs costs_of(const Source* source, intp k) noexcept nogil:
    cdef double width = source.metric.width, lanes = round_up(k, COLUMN_STEP)
    cdef double moving = cbrt(slowdown)  # moving values gains less from wide vectors than sums do
    cdef double pair = 0.35 * moving + coarse_kernels.code_nanoseconds * width
    cdef double rival = moving * (25 + 0.06 * width * real_size(source.single))
    cdef double exact = source.nanoseconds * slowdown
    return Costs(lanes * exact, lanes * pair + RIVALS_A_POINT * rival, rival)


cdef bint coarse_assignment_pays(const Source* source, intp n_points, intp k) noexcept nogil:
    """With a rival for every second point, as embeddings have."""
    cdef Costs costs = costs_of(source, k)
    return (
        has_coarse_form(source)
        and costs.coarse + costs.rival / 2 < costs.exact
        and <double>MEDOID_COST * k + <double>CENTRE_COST <= MOST_TO_RISK * n_points * k
    )


cdef double settle_band(
    const Job* job, Band* band, intp first, const Array* rounded, const Tile* squares,
    int32_t[::1] rivals,
) noexcept nogil:
    """Returns the nanoseconds that it saved."""
    cdef intp[::1] labels = view(band.labels, band.count)
    cdef double[::1] costs = view(band.costs, band.count)
    cdef intp point, favourite, n_rivals, r
    cdef double error, gain, saved = -band.count * job.nanoseconds.coarse
    for point in range(band.count):
        offer(band, point, kernels.first_smallest(squares.rows[point], True, job.k))
    measure_offers(band)

    for point in range(band.count):
        prefetch_point(job.source, job.points, first + band.count + point)
        favourite, error = labels[point], (<const CoarseRow*>row_of(rounded, point)).error
        coarse_kernels.subtract_reach(
            <float*>squares.rows[point], job.errors, job.k,
            radius_of(&job.source.metric, costs[point]) + error,
        )
        n_rivals = kernels.select(squares.rows[point], True, job.k, 0, &rivals[0])
        gain = job.nanoseconds.exact - (n_rivals - 1) * job.nanoseconds.rival
        if gain < 0:
            labels[point] = UNSETTLED
            continue
        saved += gain
        for r in range(n_rivals):
            if rivals[r] != favourite:
                offer(band, point, rivals[r])
    measure_offers(band)
    return saved


cdef void settle_share(void* context, intp task, Worker* worker) noexcept nogil:
    """It gives up on the rest of its points as soon as it has cost more than it saved."""
    cdef const Job* job = <Job*>context
    cdef const Source* source = job.source
    cdef intp width = source.metric.width
    cdef Picks positions = part(span(0, job.points.count), task * TASK_POINTS, TASK_POINTS)
    cdef Picks some = part(positions, 0, TRIAL_POINTS)
    cdef intp row_bytes = BAND_POINTS * coarse_row_bytes(width), n_slots = job.k + SELECT_SLACK
    cdef char* room = <char*>scratch(worker, TASK_BUFFER, row_bytes + n_slots * sizeof(int32_t))
    cdef Source squares = job.squares
    cdef double saved = TRIAL_POINTS * job.nanoseconds.exact / 4  # so that bad luck is forgiven
    cdef Band band = open_band(worker, source, job.medoids)
    cdef Tile tile
    while some.count and saved >= 0:
        if not move_band(
            worker, &band, part(job.points, some.first, some.count), job.labels + some.first,
            job.costs + some.first,
        ):
            return
        squares.points = coarse_rows(room, band.count, width)
        round_rows(worker, source, band.encoded, job.centre, squares.points)
        if not fetch_unchecked(worker, &squares, span(0, band.count), &job.panel, 0, job.k, &tile):
            return
        saved += settle_band(
            job, &band, some.first, &squares.points, &tile,
            view(<int32_t*>(room + row_bytes), n_slots),
        )
        some = part(positions, some.first + some.count - positions.first, BAND_POINTS)


cdef void prepare_medoids(Team* team, Job* job, Picks medoids) noexcept nogil:
    cdef Source columns = transposed(job.source)
    cdef intp k = medoids.count, width = columns.metric.width, c
    cdef float[::1] errors = view(<float*>allocate(team, k, sizeof(float)), k)
    cdef Array rounded = coarse_rows(allocate(team, k, coarse_row_bytes(width)), k, width)
    job.centre = find_centre(team, &columns, medoids)
    job.medoids, job.errors = encode_medoids(team, job.source, medoids), address(errors)
    round_rows(team.caller, &columns, job.medoids, job.centre, rounded)
    if team.status:
        return
    for c in range(k):
        errors[c] = (<const CoarseRow*>row_of(&rounded, c)).error
    job.squares = coarse_source(job.source, coarse_rows(NULL, 0, width), rounded)
    job.squares.metric.kernel, job.squares.metric.output_scale = SQUARES, 1
    job.panel = open_panel(team, &job.squares, span(0, k))


cdef void settle_coarsely(
    Team* team, const Source* source, Picks points, Picks medoids,
    intp[::1] labels, double[::1] costs,
) noexcept nogil:
    """As `find_nearest`, but points for which that would be slow get the label UNSETTLED."""
    cdef int64_t mark = memory_mark(team)
    cdef Job job
    job.source, job.points, job.k = source, points, medoids.count
    job.labels, job.costs = address(labels), address(costs)
    job.nanoseconds = costs_of(source, medoids.count)
    fill(labels[:points.count], UNSETTLED)
    prepare_medoids(team, &job, medoids)
    if team.status:
        return
    run(
        team, settle_share, &job, ceil_div(points.count, TASK_POINTS),
        points.count * job.nanoseconds.coarse,
    )
    release_since(team, mark)


def settled_labels(
    Call call, Distances distances, const intp[::1] medoids, intp[::1] labels, double[::1] costs
):
    """`settle_coarsely` for all the points, whether or not it pays."""
    cdef Source* source = &distances.source
    if not has_coarse_form(source):
        raise ValueError("these distances have no coarse form")
    with call, nogil:
        settle_coarsely(&call.team, source, all_points(source), picks_of(medoids), labels, costs)
