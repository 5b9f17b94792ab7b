"""One threaded pass over rows of features, which holds each value to its metric's domain."""

from libc.float cimport DBL_MAX
from libc.math cimport M_PI, NAN, fabs, isfinite, isnan
from libc.stdint cimport int64_t
from libc.stdio cimport snprintf
from libc.string cimport strcpy

from cymedoids._core.checks cimport require
from cymedoids._core.distance cimport row_of
from cymedoids._core.runtime.platform cimport ceil_div, intp
from cymedoids._core.runtime.team cimport (
    TASK_BUFFER,
    Worker,
    allocate,
    release,
    run,
    scratch,
    stopped,
)
from cymedoids._core.runtime.views cimport view, view_2d
from cymedoids._core.simd.dispatch cimport kernels
from cymedoids._core.simd.table cimport (
    ASYMMETRIC_COLUMN,
    BITS,
    FLOAT64,
    INT8,
    NOMINAL_COLUMN,
    SERIES,
    UINT8,
    Picks,
    element_size,
    is_rounded,
    is_single_float,
    part,
    span,
)
from cymedoids._core.source.declarations cimport (
    ANY_NUMBERS,
    COUNTS,
    GOWER_COLUMNS,
    PLACES,
    STATES,
    Domain,
)

cdef enum:
    BATCH_ROWS = 64
    TASK_ROWS = 16 * BATCH_ROWS

cdef double EXACT_BELOW = 2.0 ** 53
cdef double VALUE_NANOSECONDS = 0.3


cdef struct Job:
    const Declaration* declared
    const Metric* metric
    const Array* features
    Extent* extents  # one a thread


# Each of these says what is wrong with a value, or returns NULL.

cdef inline const char* padding_fault(
    const double[::1] series, intp column, intp n_channels, bint may_be_empty
) noexcept nogil:
    cdef bint splits_step = not may_be_empty
    if column > 0:
        splits_step = not isnan(series[column - 1]) and column % n_channels
    if splits_step or (column + 1 < series.shape[0] and not isnan(series[column + 1])):
        return "NaN may only pad the end of a series; fill its gaps, and drop an empty one"
    return NULL


cdef inline const char* gap_fault(const double[::1] values) noexcept nogil:
    cdef intp column
    for column in range(values.shape[0]):
        if not isnan(values[column]):
            return NULL
    return "its row has only missing values, so it has no distance to anything; drop such rows"


cdef inline const char* state_fault(double code, intp n_states) noexcept nogil:
    if 0 <= code < (n_states or EXACT_BELOW) and code == <int64_t>code:
        return NULL
    return "a state is a whole number from 0, and has a row in any table of substitution costs"


cdef inline const char* angle_fault(double angle, intp column, double radians) noexcept nogil:
    """`radians` is the size of the angle's unit."""
    cdef double size = fabs(angle) * radians / (1 + 1e-6)  # π in float32 is a little too large
    if column == 1 and size > 2 * M_PI:
        return "a longitude is at most a full turn from zero"
    if column == 1 or size <= M_PI / 2:
        return NULL
    if radians == 1:
        return "a latitude in radians is between -pi/2 and pi/2"
    return "a latitude is between -90 and 90 degrees. Put latitude first and longitude second"


cdef inline const char* code_fault(double code, double kind) noexcept nogil:
    if kind == <int>ASYMMETRIC_COLUMN and code != 0 and code != 1:
        return "a column of type 2 holds 0 and 1"
    if kind == <int>NOMINAL_COLUMN and not (fabs(code) < EXACT_BELOW and code == <int64_t>code):
        return "a column of type 1 holds codes, which are whole numbers below 2**53"
    return NULL


cdef inline const char* value_fault(
    const Job* job, const double[::1] values, intp row, intp column
) noexcept nogil:
    cdef Domain domain = job.declared.domain
    cdef double value = values[column]
    if not fabs(value) < EXACT_BELOW:
        if isnan(value) and job.metric.encoding == SERIES:
            return padding_fault(values, column, job.metric.n_channels, domain == STATES)
        if isnan(value) and job.declared.gaps:
            return gap_fault(values) if column == 0 else NULL
        if not isfinite(value):
            return (
                "features must be finite. Drop or fill such values, or use metric='gower' or "
                "'nan_euclidean', which allow missing ones"
            )
        if job.declared.encoding != BITS and is_rounded(job.features, row, column):
            return "an integer beyond 2**53 would be rounded; subtract an offset or change its unit"
    if domain == PLACES:
        return angle_fault(value, column, job.metric.input_scale)
    if domain == GOWER_COLUMNS:
        return code_fault(value, job.metric.table[2 * column])
    if domain == STATES:
        return state_fault(value, job.metric.n_states)
    if domain == COUNTS and value < 0:
        return "counts cannot be negative"
    return NULL


cdef double check_values(
    Team* team, const Job* job, const double[:, ::1] batch, intp first_row
) noexcept nogil:
    """Returns the largest magnitude."""
    cdef const double[::1] values
    cdef const char* fault
    cdef char shown[24]
    cdef double largest = 0, value
    cdef intp r, column
    for r in range(batch.shape[0]):
        values = batch[r]
        for column in range(values.shape[0]):
            fault, value = value_fault(job, values, first_row + r, column), values[column]
            largest = max(largest, fabs(value))  # which passes over NaN
            if fault != NULL:
                snprintf(shown, sizeof(shown), "%.12g", value)
                if not isfinite(value):
                    strcpy(shown, <const char*>"NaN" if isnan(value) else <const char*>"infinite")
                require(
                    team, False, "the feature at [%zd, %zd] is %s: %s",
                    first_row + r, column, shown, fault,
                )
                return 0
    return largest


cdef bint is_binary(const double[::1] values) noexcept nogil:
    cdef intp p, n_others = 0
    for p in range(values.shape[0]):
        n_others += values[p] != 0 and values[p] != 1
    return n_others == 0


cdef const double[::1] read_rows(Worker* worker, const Array* features, Picks rows) noexcept nogil:
    """The rows' values as float64, one after another."""
    cdef const char* lines[BATCH_ROWS]
    cdef intp width = features.n_columns, size = rows.count * width, r
    if features.element == FLOAT64 and features.column_stride == sizeof(double) and (
        features.row_stride == width * <intp>sizeof(double)
    ):
        return view(<const double*>row_of(features, rows.first), size)
    cdef double* values = <double*>scratch(worker, TASK_BUFFER, size * sizeof(double))
    for r in range(rows.count):
        lines[r] = row_of(features, rows.first + r)
    if values != NULL:
        kernels.copy_lines(
            lines, rows.count, features.element, features.column_stride, span(0, width),
            False, False, values, width,
        )
    return view(values, size)


cdef double largest_in_place(const Array* features, Picks rows) noexcept nogil:
    """The largest magnitude of narrow values that lie together; of any others, NaN."""
    cdef intp size = element_size(features.element), width = features.n_columns
    if features.column_stride != size or features.row_stride != width * size or not (
        is_single_float(features.element) or features.element == INT8
    ):
        return NAN
    return kernels.largest_magnitude(
        row_of(features, rows.first), features.element, rows.count * width
    )


cdef void check_task(void* context, intp task, Worker* worker) noexcept nogil:
    cdef const Job* job = <const Job*>context
    cdef Picks rows = part(span(0, job.features.n_rows), task * TASK_ROWS, TASK_ROWS), batch
    cdef Extent* extent = &job.extents[worker.number]
    cdef Domain domain = job.declared.domain
    cdef const double[::1] values
    cdef double largest
    cdef intp b
    for b in range(ceil_div(rows.count, BATCH_ROWS)):
        batch = part(rows, b * BATCH_ROWS, BATCH_ROWS)
        if domain == ANY_NUMBERS and not extent.binary and not stopped(worker):
            largest = largest_in_place(job.features, batch)
            if largest < EXACT_BELOW:
                extent.largest = max(extent.largest, largest)
                continue
        values = read_rows(worker, job.features, batch)
        if stopped(worker):
            return
        # Vector loops vouch for most batches.
        largest = kernels.largest_magnitude(&values[0], FLOAT64, values.shape[0])
        if not largest < EXACT_BELOW or domain in (PLACES, STATES, GOWER_COLUMNS) or (
            domain == COUNTS
            and not kernels.all_within(&values[0], False, values.shape[0], 0, DBL_MAX, &values[0])
        ):
            largest = check_values(
                worker.team, job, view_2d(&values[0], batch.count, job.features.n_columns),
                batch.first,
            )
        extent.largest = max(extent.largest, largest)
        extent.binary = extent.binary and largest <= 1 and (
            job.features.element == UINT8 or is_binary(values)
        )


cdef void check_rows(
    Team* team, const Declaration* declared, const Metric* metric, const Array* features,
    Extent* extent,
) noexcept nogil:
    """Refuse a value outside the domain, and widen `extent` to hold all the others."""
    cdef Job job = Job(
        declared, metric, features, <Extent*>allocate(team, team.n_threads, sizeof(Extent))
    )
    cdef int thread
    if team.status:
        return
    for thread in range(team.n_threads):
        job.extents[thread] = extent[0]
    run(
        team, check_task, &job, ceil_div(features.n_rows, TASK_ROWS),
        VALUE_NANOSECONDS * features.n_rows * features.n_columns,
    )
    for thread in range(team.n_threads):
        extent.largest = max(extent.largest, job.extents[thread].largest)
        extent.binary &= job.extents[thread].binary
    release(team, job.extents)
