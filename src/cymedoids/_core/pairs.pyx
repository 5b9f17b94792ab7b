"""The distances of scattered pairs of a point and a medoid, with the same bits as in a tile.

For metrics that add squared differences. Each pair's differences become a lane of a block, and the
tiles' own kernel measures that block from the origin.
"""

from libc.float cimport FLT_EPSILON
from libc.math cimport sqrt
from libc.string cimport memcpy, memset

from cymedoids._core.distance cimport encoded_points, prefetch_rows
from cymedoids._core.runtime.platform cimport ceil_div, real
from cymedoids._core.runtime.team cimport SECOND_TASK_BUFFER, allocate, scratch
from cymedoids._core.runtime.views cimport fill, view, view_2d
from cymedoids._core.simd.dispatch cimport coarse_kernels, kernels
from cymedoids._core.simd.table cimport (
    BLOCK_BYTES,
    FLOAT32,
    FLOAT64,
    SQUARES,
    FeatureTile,
    part,
    pick,
    span,
)
from cymedoids._core.source.base cimport transposed

cdef enum:
    GROUP = 8  # pairs are subtracted and transposed together; a block holds whole groups


cdef void measure_block(
    const Metric* metric, const char** rows, const char** others, real* room, double[::1] out
) noexcept nogil:
    cdef real distances[MOST_PAIRS]
    cdef const char* lines[GROUP]
    cdef intp lanes = BLOCK_BYTES // sizeof(real), width = metric.width, group, line, pair
    cdef real[:, ::1] block = view_2d(room, width, lanes)
    cdef real[:, ::1] differences = view_2d(room + width * lanes, GROUP, width)
    cdef const real* origin = room + width * (lanes + GROUP)
    for group in range(ceil_div(out.shape[0], GROUP)):
        for line in range(GROUP):
            pair = min(group * GROUP + line, out.shape[0] - 1)
            lines[line] = <const char*>&differences[line, 0]
            coarse_kernels.subtract_rows(
                rows[pair], others[pair], real is float, width, &differences[line, 0]
            )
        kernels.copy_lines(
            lines, GROUP, FLOAT32 if real is float else FLOAT64, sizeof(real), span(0, width),
            True, real is float, &block[0, group * GROUP], lanes,
        )
    cdef FeatureTile tile = FeatureTile(
        metric, real is float, origin, 1, &block[0, 0], 1, &distances[0], lanes, NULL, NULL, NULL
    )
    kernels.feature_distances(&tile)
    for pair in range(out.shape[0]):
        out[pair] = distances[pair]


cdef const char* encode_medoids(Team* team, const Source* source, Picks medoids) noexcept nogil:
    """The memory is the team's."""
    cdef Source columns = transposed(source)
    cdef intp size = encoded_bytes(source), b
    cdef char* encoded = <char*>allocate(team, medoids.count, size)
    cdef const void* rows
    cdef Picks some
    for b in range(ceil_div(medoids.count, BAND_POINTS)):
        some = part(medoids, b * BAND_POINTS, BAND_POINTS)
        rows = encoded_points(team.caller, &columns, some)
        if team.status:
            break
        memcpy(encoded + b * BAND_POINTS * size, rows, some.count * size)
    return encoded


cdef Band open_band(Worker* worker, const Source* source, const char* medoids) noexcept nogil:
    """It takes the worker's second task buffer: a block, a group's differences and the origin."""
    cdef intp size = source.metric.width * BLOCK_BYTES + (GROUP + 1) * encoded_bytes(source)
    cdef Band band
    band.source, band.medoids, band.n_pairs = source, medoids, 0
    band.room = <char*>scratch(worker, SECOND_TASK_BUFFER, size)
    if band.room != NULL:
        memset(band.room, 0, size)
    return band


cdef bint move_band(
    Worker* worker, Band* band, Picks points, intp* labels, double* costs
) noexcept nogil:
    """To at most BAND_POINTS other points. Returns False if the call must stop."""
    band.count, band.labels, band.costs = points.count, labels, costs
    band.encoded = <const char*>encoded_points(worker, band.source, points)
    fill(view(labels, points.count), UNSETTLED)
    return not worker.team.status


cdef void offer(Band* band, intp point, intp medoid) noexcept nogil:
    band.pair_points[band.n_pairs], band.pair_medoids[band.n_pairs] = point, medoid
    band.n_pairs += 1
    if band.n_pairs == MOST_PAIRS:
        measure_offers(band)


cdef void measure_offers(Band* band) noexcept nogil:
    """Each point takes the nearest, and the first on a tie."""
    cdef const char* rows[MOST_PAIRS]
    cdef const char* medoids[MOST_PAIRS]
    cdef double room[MOST_PAIRS]
    cdef double[::1] distances = view(&room[0], band.n_pairs), some
    cdef intp[::1] labels = view(band.labels, band.count)
    cdef double[::1] costs = view(band.costs, band.count)
    cdef const Metric* metric = &band.source.metric
    cdef intp size = encoded_bytes(band.source), pair, point, medoid, first, b
    cdef intp lanes = BLOCK_BYTES // real_size(band.source.single)
    for pair in range(band.n_pairs):
        rows[pair] = band.encoded + band.pair_points[pair] * size
        medoids[pair] = band.medoids + band.pair_medoids[pair] * size
    for b in range(ceil_div(band.n_pairs, lanes)):
        first = b * lanes
        some = distances[first:min(first + lanes, band.n_pairs)]
        if band.source.single:
            measure_block(metric, rows + first, medoids + first, <float*>band.room, some)
        else:
            measure_block(metric, rows + first, medoids + first, <double*>band.room, some)
    for pair in range(band.n_pairs):
        point, medoid = band.pair_points[pair], band.pair_medoids[pair]
        if labels[point] == UNSETTLED or distances[pair] < costs[point] or (
            distances[pair] == costs[point] and medoid < labels[point]
        ):
            labels[point], costs[point] = medoid, distances[pair]
    band.n_pairs = 0


cdef double radius_of(const Metric* metric, double cost) noexcept nogil:
    """The Euclidean distance beyond which the exact kernel, as it rounds, gives a greater cost."""
    cdef double length = cost
    if metric.kernel == SQUARES:
        length = sqrt(cost / metric.output_scale)
    return length * (1 + (metric.width + 16) * FLT_EPSILON)


cdef void prefetch_point(const Source* source, Picks points, intp position) noexcept nogil:
    """One at a time between other work, the next band's rows arrive without a wait."""
    cdef intp point = pick(points, min(position, points.count - 1))
    point = point if source.point_ids == NULL else source.point_ids[point]
    prefetch_rows(&source.points, span(point, 1))
