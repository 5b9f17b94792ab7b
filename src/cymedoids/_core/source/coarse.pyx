"""Approximate distances, from the dot products of rows that are rounded to bytes.

A row is encoded as for its metric, moved by a common centre, and rounded on a scale of its own.
By the triangle inequality, a Euclidean distance is then off by at most the two rows' errors.
"""

from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int64_t

from cymedoids._core.distance cimport encoded_points, row_of
from cymedoids._core.runtime.call cimport Call
from cymedoids._core.runtime.platform cimport ceil_div, real
from cymedoids._core.runtime.team cimport (
    TILE_BUFFER,
    allocate,
    memory_mark,
    release_since,
    run,
    scratch,
    stopped,
)
from cymedoids._core.runtime.views cimport fill, flag, view, view_2d
from cymedoids._core.simd.coarse.table cimport MOST_CODES, CoarseRow, coarse_row_bytes, padded_width
from cymedoids._core.simd.dispatch cimport coarse_kernels
from cymedoids._core.simd.table cimport (
    ROOT_OF_SQUARES,
    SQUARES,
    UINT8,
    listing,
    part,
    pick,
    real_size,
)
from cymedoids._core.source.base cimport COARSE, FEATURES, all_points, transposed
from cymedoids._core.source.handle cimport Distances
from cymedoids._core.source.matrix cimport fill_matrix

cdef enum:
    FEWEST_FEATURES = 32  # the products of shorter rows cost less than what is done with them
    CENTRE_SAMPLE = 64
    BAND_POINTS = 16        # are encoded and then rounded, while they are in the cache
    BANDS_PER_TASK = 64

cdef double NANOSECONDS_TO_ROUND = 0.4  # one value, with its encoding


cdef bint has_coarse_form(const Source* source) noexcept nogil:
    return (
        source.kind == FEATURES
        and (source.metric.kernel == SQUARES or source.metric.kernel == ROOT_OF_SQUARES)
        and source.checked  # else distances may overflow, or the features are scaled
        and FEWEST_FEATURES <= source.metric.width <= MOST_CODES
    )


cdef Source coarse_source(const Source* source, Array points, Array candidates) noexcept nogil:
    cdef Source result = source[0]
    result.kind, result.single, result.triangle = COARSE, True, False
    result.points, result.n_points, result.point_ids = points, points.n_rows, NULL
    result.candidates, result.n_candidates = candidates, candidates.n_rows
    result.candidate_ids = NULL
    result.nanoseconds /= coarse_kernels.speedup * (1 if source.single else 2)
    return result


cdef void average_rows(
    const real[:, ::1] rows, const flag[::1] left_out, real[::1] mean
) noexcept nogil:
    cdef intp r, j, count = 0
    fill(mean, 0)
    for r in range(rows.shape[0]):
        if not left_out[r]:
            count += 1
            for j in range(rows.shape[1]):
                mean[j] += rows[r, j]
    for j in range(rows.shape[1]):
        mean[j] /= count


cdef void average_without_outliers(const real[:, ::1] rows, real[::1] mean) noexcept nogil:
    """One far row would draw the mean away from all the others, and so coarsen them."""
    cdef flag far[CENTRE_SAMPLE]
    cdef double squares[CENTRE_SAMPLE]
    cdef double total = 0
    cdef intp n = rows.shape[0], r, j
    for r in range(n):
        far[r], squares[r] = False, 0
    average_rows(rows, view(&far[0], n), mean)
    for j in range(rows.shape[1]):
        for r in range(n):
            squares[r] += <double>(rows[r, j] - mean[j]) * (rows[r, j] - mean[j])
    for r in range(n):
        total += squares[r]
    for r in range(n):
        far[r] = squares[r] > 2 * total / n
    average_rows(rows, view(&far[0], n), mean)


cdef void* find_centre(Team* team, const Source* source, Picks points) noexcept nogil:
    """An encoded row amid the points, of which there is at least one. It belongs to the team."""
    cdef intp sample[CENTRE_SAMPLE]
    cdef intp n = min(points.count, <intp>CENTRE_SAMPLE), width = source.metric.width, s
    cdef void* centre = allocate(team, width, real_size(source.single))
    for s in range(n):
        sample[s] = pick(points, s * points.count // n)
    cdef const void* rows = encoded_points(team.caller, source, listing(sample, n))
    if team.status:
        return NULL
    if source.single:
        average_without_outliers(view_2d(<float*>rows, n, width), view(<float*>centre, width))
    else:
        average_without_outliers(view_2d(<double*>rows, n, width), view(<double*>centre, width))
    return centre


cdef Array coarse_rows(const void* room, intp n_rows, intp width) noexcept nogil:
    """Each row is a CoarseRow with its codes."""
    cdef intp size = coarse_row_bytes(width)
    return Array(<const char*>room, UINT8, n_rows, size, size, 1)


cdef void round_rows(
    Worker* worker, const Source* source, const void* encoded, const void* centre, Array out
) noexcept nogil:
    cdef intp width = source.metric.width, row_bytes = width * real_size(source.single), r
    cdef float* room = <float*>scratch(worker, TILE_BUFFER, padded_width(width) * sizeof(float))
    if worker.team.status:
        return
    for r in range(out.n_rows):
        coarse_kernels.round_row(
            <const char*>encoded + r * row_bytes, centre, source.single, width, room,
            <CoarseRow*>row_of(&out, r),
        )


cdef struct Rounding:
    const Source* source
    const void* centre
    Array out


cdef void round_share(void* job, intp task, Worker* worker) noexcept nogil:
    cdef const Rounding* rounding = <Rounding*>job
    cdef const Source* source = rounding.source
    cdef intp share = BAND_POINTS * BANDS_PER_TASK, b
    cdef Picks points = part(all_points(source), task * share, share), band
    if stopped(worker):
        return
    for b in range(ceil_div(points.count, BAND_POINTS)):
        band = part(points, b * BAND_POINTS, BAND_POINTS)
        round_rows(
            worker, source, encoded_points(worker, source, band), rounding.centre,
            coarse_rows(row_of(&rounding.out, band.first), band.count, source.metric.width),
        )


cdef Array round_points(Team* team, const Source* source, const void* centre) noexcept nogil:
    cdef intp n = source.n_points, width = source.metric.width
    cdef Array rows = coarse_rows(allocate(team, n, coarse_row_bytes(width)), n, width)
    cdef Rounding job = Rounding(source, centre, rows)
    run(
        team, round_share, &job, ceil_div(n, BAND_POINTS * BANDS_PER_TASK),
        NANOSECONDS_TO_ROUND * n * width,
    )
    return rows


cdef double mean_error(const Array* rows) noexcept nogil:
    cdef double total = 0
    cdef intp r
    for r in range(rows.n_rows):
        total += (<const CoarseRow*>row_of(rows, r)).error
    return total / rows.n_rows


cdef Source coarse(Team* team, const Source* source, double* rounding) noexcept nogil:
    """The same points and candidates, with approximate float32 tiles. The team owns its memory.

    `rounding` becomes the typical error of a distance near zero. That of a longer one is less
    than its bound by about the root of the number of features. A source that has no coarse form
    is returned as it is, with a rounding of zero.
    """
    cdef int64_t mark = memory_mark(team)
    cdef Source columns = transposed(source)
    rounding[0] = 0
    if not has_coarse_form(source) or source.n_points == 0 or source.n_candidates == 0:
        return source[0]
    cdef const void* centre = find_centre(team, source, all_points(source))
    cdef Array points = round_points(team, source, centre)
    cdef Array candidates = points
    if not source.same_points:
        candidates = round_points(team, &columns, centre)
    if team.status:
        return source[0]
    # Two rows' errors point in unrelated directions, so their squares add.
    cdef double squares = mean_error(&points) ** 2 + mean_error(&candidates) ** 2
    if squares == INFINITY:
        release_since(team, mark)
        return source[0]
    rounding[0] = (
        sqrt(squares) if source.metric.kernel == ROOT_OF_SQUARES
        else source.metric.output_scale * squares
    )
    return coarse_source(source, points, candidates)


def coarse_matrix(Call call, Distances distances, float[:, ::1] out):
    """Fill `out` with the coarse distances and return their rounding; or None if there are none."""
    cdef double rounding
    cdef Source source
    if (out.shape[0], out.shape[1]) != (distances.n_points, distances.n_candidates):
        raise ValueError("out does not match the distances")
    with call, nogil:
        source = coarse(&call.team, &distances.source, &rounding)
        if source.kind == COARSE:
            fill_matrix(&call.team, &source, &out[0, 0], out.shape[1])
    return rounding if source.kind == COARSE else None
