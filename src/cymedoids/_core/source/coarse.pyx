"""Approximate distances, from the dot products of rows that are rounded to bytes.

A row is encoded as for its metric, moved by a common centre, and rounded on a scale of its own.
By the triangle inequality, a Euclidean distance is then off by at most the two rows' errors.
"""

from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int64_t

from cymedoids._core.distance cimport encoded_points, row_of
from cymedoids._core.pairs cimport BAND_POINTS, encoded_bytes, prefetch_point
from cymedoids._core.runtime.call cimport Call
from cymedoids._core.runtime.platform cimport ceil_div, real
from cymedoids._core.runtime.team cimport (
    TASK_BUFFER,
    TILE_BUFFER,
    allocate,
    memory_mark,
    release_since,
    run,
    scratch,
    stopped,
)
from cymedoids._core.runtime.views cimport address, fill, flag, view, view_2d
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
    TASK_POINTS = 1024
    # Rounded rows are kept if they take no more than this a row, and the spare bytes.
    MOST_BYTES_A_ROW = 520
    SPARE_BYTES = 150_000_000

# Solvers plan by a source's cost, so that must not depend on the processor.
cdef double SPEEDUP = 3.5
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
    result.nanoseconds /= SPEEDUP if source.single else 2 * SPEEDUP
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


cdef Centre find_centre(Team* team, const Source* source, Picks points) noexcept nogil:
    """An encoded row amid the points, of which there is at least one. It belongs to the team."""
    cdef intp sample[CENTRE_SAMPLE]
    cdef intp n = min(points.count, <intp>CENTRE_SAMPLE), width = source.metric.width, s
    cdef void* centre = allocate(team, width, real_size(source.single))
    for s in range(n):
        sample[s] = pick(points, s * points.count // n)
    cdef const void* rows = encoded_points(team.caller, source, listing(sample, n))
    if team.status:
        return Centre(NULL, source.single)
    if source.single:
        average_without_outliers(view_2d(<float*>rows, n, width), view(<float*>centre, width))
    else:
        average_without_outliers(view_2d(<double*>rows, n, width), view(<double*>centre, width))
    return Centre(centre, source.single)


cdef Array coarse_rows(const void* room, intp n_rows, intp width) noexcept nogil:
    """Each row is a CoarseRow with its codes."""
    cdef intp size = coarse_row_bytes(width)
    return Array(<const char*>room, UINT8, n_rows, size, size, 1)


cdef void round_rows(
    Worker* worker, const Source* source, const void* encoded, Centre centre, Array out
) noexcept nogil:
    cdef intp width = source.metric.width, row_bytes = width * real_size(source.single), r
    cdef float* room = <float*>scratch(worker, TILE_BUFFER, padded_width(width) * sizeof(float))
    if worker.team.status:
        return
    for r in range(out.n_rows):
        coarse_kernels.round_row(
            <const char*>encoded + r * row_bytes, centre, width, room, <CoarseRow*>row_of(&out, r)
        )


cdef struct Rounding:
    const Source* source
    Centre centre
    Array out       # without data, if the rows are not to be kept
    float* errors   # by point


cdef void round_share(void* context, intp task, Worker* worker) noexcept nogil:
    cdef const Rounding* job = <Rounding*>context
    cdef intp width = job.source.metric.width, b, r
    cdef Picks points = part(all_points(job.source), task * TASK_POINTS, TASK_POINTS), band
    cdef const void* room = scratch(worker, TASK_BUFFER, BAND_POINTS * coarse_row_bytes(width))
    cdef const char* encoded
    cdef Array row
    for b in range(ceil_div(points.count, BAND_POINTS)):
        band = part(points, b * BAND_POINTS, BAND_POINTS)
        if job.out.data != NULL:
            room = row_of(&job.out, band.first)
        encoded = <const char*>encoded_points(worker, job.source, band)
        if stopped(worker):
            return
        for r in range(band.count):
            prefetch_point(job.source, points, (b + 1) * BAND_POINTS + r)
            row = coarse_rows(<const char*>room + r * coarse_row_bytes(width), 1, width)
            round_rows(worker, job.source, encoded + r * encoded_bytes(job.source), job.centre, row)
            job.errors[band.first + r] = (<const CoarseRow*>row.data).error


cdef double round_points(
    Team* team, const Source* source, Centre centre, bint keep, Array* rows, const float** found
) noexcept nogil:
    """Returns the mean error, and points `found` at each one."""
    cdef intp n = source.n_points, width = source.metric.width, point
    cdef float[::1] errors = view(<float*>allocate(team, n, sizeof(float)), n)
    cdef void* room = allocate(team, n, coarse_row_bytes(width)) if keep else NULL
    cdef double total = 0
    rows[0] = coarse_rows(room, n, width)
    cdef Rounding job
    job.source, job.centre, job.out, job.errors = source, centre, rows[0], address(errors)
    run(team, round_share, &job, ceil_div(n, TASK_POINTS), NANOSECONDS_TO_ROUND * n * width)
    if team.status:
        return 0
    for point in range(n):
        total += errors[point]
    found[0] = address(errors)
    return total / n


cdef bint fits_in_memory(const Source* source) noexcept nogil:
    cdef double n_rows = source.n_points + (0 if source.same_points else source.n_candidates)
    return n_rows * (coarse_row_bytes(source.metric.width) - <intp>MOST_BYTES_A_ROW) <= SPARE_BYTES


cdef Source make_coarse(
    Team* team, const Source* source, bint keep, Errors* errors
) noexcept nogil:
    """`keep` stores the rounded rows. Without, they are rounded for each use, to the same bits."""
    cdef int64_t mark = memory_mark(team)
    cdef Source columns = transposed(source), result
    cdef Array points, candidates
    cdef const float* by_point = NULL
    cdef const float* by_candidate
    errors[0] = Errors(0, NULL)
    if not has_coarse_form(source) or source.n_points == 0 or source.n_candidates == 0:
        return source[0]
    cdef Centre* centre = <Centre*>allocate(team, 1, sizeof(Centre))
    if team.status:
        return source[0]
    centre[0] = find_centre(team, source, all_points(source))
    cdef double point_error = round_points(team, source, centre[0], keep, &points, &by_point)
    cdef double candidate_error = point_error
    candidates = points
    if not source.same_points:
        candidate_error = round_points(team, &columns, centre[0], keep, &candidates, &by_candidate)
    # Two rows' errors point in unrelated directions, so their squares add.
    cdef double squares = point_error * point_error + candidate_error * candidate_error
    if team.status or squares == INFINITY:
        release_since(team, mark)
        return source[0]
    errors.by_point, errors.typical = by_point, (
        sqrt(squares) if source.metric.kernel == ROOT_OF_SQUARES
        else source.metric.output_scale * squares
    )
    result = coarse_source(source, points, candidates)
    if not keep:
        result.points, result.point_ids = source.points, source.point_ids
        result.candidates, result.candidate_ids = source.candidates, source.candidate_ids
        result.context = centre
    return result


cdef Source coarse(Team* team, const Source* source, Errors* errors) noexcept nogil:
    """The same points and candidates, with approximate float32 tiles. The team owns its memory.

    A source that has no coarse form is returned as it is.
    """
    return make_coarse(team, source, fits_in_memory(source), errors)


def coarse_matrix(Call call, Distances distances, float[:, ::1] out, bint keep):
    """Fill `out` with the coarse distances and return their rounding; or None if there are none."""
    cdef Errors errors
    cdef Source source
    if (out.shape[0], out.shape[1]) != (distances.n_points, distances.n_candidates):
        raise ValueError("out does not match the distances")
    with call, nogil:
        source = make_coarse(&call.team, &distances.source, keep, &errors)
        if source.kind == COARSE:
            fill_matrix(&call.team, &source, &out[0, 0], out.shape[1])
    return errors.typical if source.kind == COARSE else None
