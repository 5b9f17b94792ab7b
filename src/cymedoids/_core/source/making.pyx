"""Making a source from a caller's data, and the checks that are due at that point.

A matrix's values are not read here: `fetch` checks them on the way through the first pass.
"""

from libc.float cimport DBL_EPSILON, DBL_MAX, FLT_EPSILON
from libc.math cimport fabs
from libc.stdio cimport snprintf
from libc.string cimport memset

from cymedoids._core.runtime.platform cimport ceil_div
from cymedoids._core.runtime.team cimport (
    BAD_INPUT,
    MESSAGE_SIZE,
    TASK_BUFFER,
    Worker,
    allocate_zeros,
    fail,
    release,
    run,
    scratch,
    stopped,
)
from cymedoids._core.simd.dispatch cimport kernels
from cymedoids._core.simd.table cimport FLOAT32, FLOAT64, real_size, span
from cymedoids._core.source.base cimport COMPUTED, CONDENSED, FEATURES, MATRIX, SourceKind
from cymedoids._core.source.lookalikes cimport refuse_one_triangle
from cymedoids._core.source.metrics cimport allows_missing, cell, diagonal_noise, set_metric

cdef enum:
    NOISE_SAMPLES = 16
    SCAN_ROWS = 64
    SCANS_PER_TASK = 16


cdef Source blank_source(
    SourceKind kind, intp n_points, intp n_candidates, bint same_points
) noexcept nogil:
    cdef Source source
    memset(&source, 0, sizeof(Source))
    source.kind, source.n_points, source.n_candidates = kind, n_points, n_candidates
    source.same_points = same_points
    return source


cdef double rounding_noise(double typical, bint single) noexcept nogil:
    """Distances such as 1 - cosine are off by a rounding error of the values they came from."""
    return min(1e-3, max(1e-5 * typical, 16 * (FLT_EPSILON if single else DBL_EPSILON)))


cdef double typical_value(const Array* array) noexcept nogil:
    cdef double typical = 0
    cdef intp s
    if array.n_columns == 0:
        return 0
    for s in range(NOISE_SAMPLES):
        typical = max(
            typical, cell(array, s * 7919 % array.n_rows, array.n_columns * s // NOISE_SAMPLES)
        )
    return typical


cdef Source stored_source(
    SourceKind kind, Array array, intp n_points, intp n_candidates, bint same_points
) noexcept nogil:
    cdef Source source = blank_source(kind, n_points, n_candidates, same_points)
    source.points = array
    source.single = array.element == FLOAT32
    source.nanoseconds = 0.03 * real_size(source.single)
    source.noise = rounding_noise(typical_value(&array), source.single)
    return source


cdef Source matrix_source(Team* team, Array matrix, bint same_points) noexcept nogil:
    """Distances among the same points, or the costs of points × sites."""
    cdef Source source = stored_source(MATRIX, matrix, matrix.n_rows, matrix.n_columns, same_points)
    cdef double value, highest = max(source.noise, diagonal_noise(typical_value(&matrix)))
    cdef char* message
    cdef intp i
    if not same_points:
        return source
    refuse_one_triangle(team, &matrix)
    for i in range(matrix.n_rows):
        value = cell(&matrix, i, i)
        if not -source.noise <= value <= highest:
            message = fail(team, BAD_INPUT)
            if message != NULL:
                snprintf(
                    message, MESSAGE_SIZE,
                    "the distance at [%zd, %zd] is %g: clip what rounding put out of range, as in "
                    "np.arccos(np.clip(cosines, -1, 1))" if value != value else
                    "the distance at [%zd, %zd] is %g, but the diagonal must be zero. If this is "
                    "a similarity matrix, pass a dissimilarity such as 1 - similarity; if the "
                    "diagonal is a real cost, use metric='costs'",
                    i, i, value,
                )
            break
    return source


cdef Source condensed_source(Team* team, Array vector, intp n_points) noexcept nogil:
    """The upper triangle, row by row, as one row of float32 or float64."""
    cdef Source source = stored_source(CONDENSED, vector, n_points, n_points, True)
    source.points.n_rows = n_points
    if vector.data == NULL:  # one point has no values, but its row's address is still computed
        source.points.data = ""
    source.symmetric = True
    return source


cdef Source computed_source(
    ComputeTile compute, void* context, intp n_points, intp n_candidates, bint same_points,
    double nanoseconds,
) noexcept nogil:
    """Distances that a function fills in, a float64 tile at a time, on any of the threads."""
    cdef Source source = blank_source(COMPUTED, n_points, n_candidates, same_points)
    source.compute, source.context, source.nanoseconds = compute, context, nanoseconds
    return source


cdef struct Scan:
    const Array* features
    bint skip_missing
    double* largest  # one a thread


cdef void scan_rows(void* job, intp task, Worker* worker) noexcept nogil:
    cdef Scan* scan = <Scan*>job
    cdef const Array* features = scan.features
    cdef const char* lines[SCAN_ROWS]
    cdef intp width = features.n_columns, step, first, count, r
    cdef double* values = <double*>scratch(worker, TASK_BUFFER, SCAN_ROWS * width * sizeof(double))
    cdef bint in_place = features.element == FLOAT64 and not scan.skip_missing and (
        features.column_stride == sizeof(double) and features.row_stride == 8 * width
    )
    cdef double largest
    cdef char* message
    if stopped(worker):
        return
    for step in range(SCANS_PER_TASK):
        first = (task * SCANS_PER_TASK + step) * SCAN_ROWS
        count = min(<intp>SCAN_ROWS, features.n_rows - first)
        if count <= 0:
            return
        for r in range(count):
            lines[r] = features.data + (first + r) * features.row_stride
        if in_place:
            values = <double*>lines[0]
        else:
            kernels.copy_lines(
                lines, count, features.element, features.column_stride, span(0, width),
                False, False, values, width,
            )
        for r in range(count * width if scan.skip_missing else 0):
            values[r] = values[r] if values[r] == values[r] else 0
        largest = kernels.largest_magnitude(values, count * width)
        if not largest <= DBL_MAX:
            r = 0
            while fabs(values[r]) <= DBL_MAX:
                r += 1
            message = fail(worker.team, BAD_INPUT)
            if message != NULL:
                snprintf(
                    message, MESSAGE_SIZE,
                    "the feature at [%zd, %zd] is %s: features must be finite. Drop or fill such "
                    "values, or use metric='gower', which allows missing ones",
                    first + r // width, r % width,
                    <const char*>"NaN" if values[r] != values[r] else <const char*>"infinite",
                )
            return
        scan.largest[worker.number] = max(scan.largest[worker.number], largest)


cdef double largest_feature(Team* team, const Array* features, bint skip_missing) noexcept nogil:
    """The largest magnitude. Infinity fails, and so does NaN unless it is skipped."""
    cdef Scan scan = Scan(
        features, skip_missing, <double*>allocate_zeros(team, team.n_threads, sizeof(double))
    )
    cdef double largest = 0
    run(
        team, scan_rows, &scan, ceil_div(features.n_rows, SCAN_ROWS * SCANS_PER_TASK),
        0.3 * features.n_rows * features.n_columns,
    )
    if not team.status:
        largest = kernels.largest_magnitude(scan.largest, team.n_threads)
    release(team, scan.largest)
    return largest


cdef Source feature_source(
    Team* team, const Array* points, const Array* candidates,
    const char* metric, const double* parameters, intp n_parameters,
) noexcept nogil:
    """Rows of features under a named metric. With `candidates` NULL, they are the points."""
    cdef bint same_points = candidates == NULL
    cdef double largest = largest_feature(team, points, allows_missing(metric))
    if same_points:
        candidates = points
    else:
        largest = max(largest, largest_feature(team, candidates, allows_missing(metric)))
    cdef Source source = blank_source(FEATURES, points.n_rows, candidates.n_rows, same_points)
    source.points, source.candidates = points[0], candidates[0]
    source.symmetric = same_points
    source.checked = True
    source.single = points.element == FLOAT32 and candidates.element == FLOAT32
    source.metric.parameters, source.metric.n_parameters = parameters, n_parameters
    if not team.status:
        set_metric(team, &source, metric, largest)
    return source
