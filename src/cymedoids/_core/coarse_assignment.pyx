"""Each point's nearest medoid, where coarse distances rule out all but a few.

The medoid that looks nearest is measured exactly. So are its rivals: those that the rows' rounding
errors could bring as near. The answer is therefore that of the exact tiles, to the last bit.
"""

from libc.float cimport FLT_EPSILON
from libc.math cimport cbrt, sqrt
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy, memset

from cymedoids._core.distance cimport (
    Panel,
    Tile,
    encoded_points,
    fetch_unchecked,
    open_panel,
    prefetch_rows,
    row_of,
)
from cymedoids._core.pairs cimport MOST_PAIRS, measure_pairs, pair_room_bytes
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
    stopped,
)
from cymedoids._core.runtime.views cimport address, fill, view
from cymedoids._core.simd.coarse.table cimport Centre, CoarseRow, coarse_row_bytes
from cymedoids._core.simd.dispatch cimport coarse_kernels, kernels, slowdown
from cymedoids._core.simd.table cimport (
    COLUMN_STEP,
    SELECT_SLACK,
    SQUARES,
    Array,
    Metric,
    part,
    pick,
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
    BAND_POINTS = 32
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

# Some consecutive points, and the pairs of one of them and a medoid that wait to be measured.
cdef struct Band:
    intp first
    intp count
    const char* encoded
    char* room
    intp n_pairs
    intp pair_points[<int>MOST_PAIRS]
    intp pair_medoids[<int>MOST_PAIRS]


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


cdef inline intp encoded_bytes(const Source* source) noexcept nogil:
    return source.metric.width * real_size(source.single)


cdef void measure_waiting(const Job* job, Band* band) noexcept nogil:
    cdef const char* rows[MOST_PAIRS]
    cdef const char* medoids[MOST_PAIRS]
    cdef double distances[MOST_PAIRS]
    cdef intp[::1] labels = view(job.labels + band.first, band.count)
    cdef double[::1] costs = view(job.costs + band.first, band.count)
    cdef intp size = encoded_bytes(job.source), pair, point, medoid
    for pair in range(band.n_pairs):
        rows[pair] = band.encoded + band.pair_points[pair] * size
        medoids[pair] = job.medoids + band.pair_medoids[pair] * size
    measure_pairs(job.source, rows, medoids, band.room, view(&distances[0], band.n_pairs))
    for pair in range(band.n_pairs):
        point, medoid = band.pair_points[pair], band.pair_medoids[pair]
        if labels[point] == UNSETTLED or distances[pair] < costs[point] or (
            distances[pair] == costs[point] and medoid < labels[point]
        ):
            labels[point], costs[point] = medoid, distances[pair]
    band.n_pairs = 0


cdef void offer(const Job* job, Band* band, intp point, intp medoid) noexcept nogil:
    band.pair_points[band.n_pairs], band.pair_medoids[band.n_pairs] = point, medoid
    band.n_pairs += 1
    if band.n_pairs == MOST_PAIRS:
        measure_waiting(job, band)


cdef double radius_of(const Metric* metric, double cost) noexcept nogil:
    """The Euclidean distance beyond which the exact kernel, as it rounds, gives a greater cost."""
    cdef double length = cost
    if metric.kernel == SQUARES:
        length = sqrt(cost / metric.output_scale)
    return length * (1 + (metric.width + 16) * FLT_EPSILON)


cdef inline void prefetch_point(const Job* job, intp position) noexcept nogil:
    """One at a time between other work, the next band's rows arrive without a wait."""
    cdef const Source* source = job.source
    cdef intp point = pick(job.points, min(position, job.points.count - 1))
    point = point if source.point_ids == NULL else source.point_ids[point]
    prefetch_rows(&source.points, span(point, 1))


cdef double settle_band(
    const Job* job, Band* band, const Array* rounded, const Tile* squares, int32_t[::1] rivals
) noexcept nogil:
    """Returns the nanoseconds that it saved."""
    cdef intp[::1] labels = view(job.labels + band.first, band.count)
    cdef double[::1] costs = view(job.costs + band.first, band.count)
    cdef intp point, favourite, n_rivals, r
    cdef double error, gain, saved = -band.count * job.nanoseconds.coarse
    for point in range(band.count):
        offer(job, band, point, kernels.first_smallest(squares.rows[point], True, job.k))
    measure_waiting(job, band)

    for point in range(band.count):
        prefetch_point(job, band.first + band.count + point)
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
                offer(job, band, point, rivals[r])
    measure_waiting(job, band)
    return saved


cdef void settle_share(void* context, intp task, Worker* worker) noexcept nogil:
    """It gives up on the rest of its points as soon as it has cost more than it saved."""
    cdef const Job* job = <Job*>context
    cdef const Source* source = job.source
    cdef intp width = source.metric.width
    cdef Picks positions = part(span(0, job.points.count), task * TASK_POINTS, TASK_POINTS)
    cdef Picks some = part(positions, 0, TRIAL_POINTS), points
    cdef intp pair_bytes = round_up(pair_room_bytes(source), 64)
    cdef intp row_bytes = BAND_POINTS * coarse_row_bytes(width), n_slots = job.k + SELECT_SLACK
    cdef char* room = <char*>scratch(
        worker, TASK_BUFFER, pair_bytes + row_bytes + n_slots * sizeof(int32_t)
    )
    cdef Source squares = job.squares
    cdef double saved = TRIAL_POINTS * job.nanoseconds.exact / 4  # so that bad luck is forgiven
    cdef Band band
    cdef Tile tile
    if stopped(worker):
        return
    memset(room, 0, pair_bytes)
    band.room, band.n_pairs = room, 0
    while some.count and saved >= 0:
        band.first, band.count = some.first, some.count
        points = part(job.points, band.first, band.count)
        band.encoded = <const char*>encoded_points(worker, source, points)
        squares.points = coarse_rows(room + pair_bytes, band.count, width)
        round_rows(worker, source, band.encoded, job.centre, squares.points)
        if not fetch_unchecked(worker, &squares, span(0, band.count), &job.panel, 0, job.k, &tile):
            return
        saved += settle_band(
            job, &band, &squares.points, &tile,
            view(<int32_t*>(room + pair_bytes + row_bytes), n_slots),
        )
        some = part(positions, some.first + some.count - positions.first, BAND_POINTS)


cdef void prepare_medoids(Team* team, Job* job, Picks medoids) noexcept nogil:
    cdef Source columns = transposed(job.source)
    cdef intp k = medoids.count, width = columns.metric.width, size = encoded_bytes(&columns), b, c
    cdef char* encoded = <char*>allocate(team, k, size)
    cdef float[::1] errors = view(<float*>allocate(team, k, sizeof(float)), k)
    cdef Array rounded = coarse_rows(allocate(team, k, coarse_row_bytes(width)), k, width)
    cdef const void* rows
    cdef Picks some
    job.centre = find_centre(team, &columns, medoids)
    for b in range(ceil_div(k, BAND_POINTS)):
        some = part(medoids, b * BAND_POINTS, BAND_POINTS)
        rows = encoded_points(team.caller, &columns, some)
        if team.status:
            return
        memcpy(encoded + b * BAND_POINTS * size, rows, some.count * size)
    round_rows(team.caller, &columns, encoded, job.centre, rounded)
    for c in range(k):
        errors[c] = (<const CoarseRow*>row_of(&rounded, c)).error
    job.medoids, job.errors = encoded, address(errors)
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
