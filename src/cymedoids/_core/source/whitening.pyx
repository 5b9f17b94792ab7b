"""The standardized Euclidean and Mahalanobis distances, as Euclidean ones between changed rows.

A row x becomes (x - origin) L, where the inverse covariance is L Lᵀ. For variances alone, the
factor is one row of reciprocal deviations. BLAS would round a row differently in another batch.
"""

import numpy as np

from libc.float cimport DBL_MAX, DBL_MIN
from libc.math cimport fabs, sqrt

from cymedoids._core.checks cimport require
from cymedoids._core.runtime.call cimport Call
from cymedoids._core.runtime.platform cimport ceil_div, intp, real
from cymedoids._core.runtime.team cimport TASK_BUFFER, Worker, allocate, run, scratch, stopped
from cymedoids._core.runtime.views cimport address, new_doubles, new_zeros, view, view_2d
from cymedoids._core.simd.table cimport FLOAT32, FLOAT64, Array, Picks, cell, part, real_size, span
from cymedoids._core.source.declarations cimport VARIANCES, find_declaration
from cymedoids._core.source.handle cimport as_array
from cymedoids._core.source.metrics cimport feature_source

cdef enum:
    TASK_ROWS = 256

# Shares of the diagonal.
cdef double LEAST_PIVOT = 1e-14
cdef double ROUNDING = 1e-6


cdef void invert_deviations(
    Team* team, const double[::1] variances, double[::1] out
) noexcept nogil:
    cdef intp column
    for column in range(out.shape[0]):
        out[column] = 1 / sqrt(variances[column])
        require(
            team, DBL_MIN <= variances[column] <= DBL_MAX,
            "V[%zd] is %g, but a variance must be positive and finite", column, variances[column],
        )


cdef void cholesky(Team* team, const double[:, ::1] matrix, double[:, ::1] out) noexcept nogil:
    """Of the matrix's symmetric part, which may be singular, as a pseudo-inverse is."""
    cdef intp i, j, p
    cdef double rest, size
    cdef bint valid = True
    for i in range(out.shape[0]):
        for j in range(i + 1):
            rest = (matrix[i, j] + matrix[j, i]) / 2
            for p in range(j):
                rest -= out[i, p] * out[j, p]
            size = sqrt(matrix[i, i]) * sqrt(matrix[j, j])
            if i == j:
                out[i, i] = sqrt(rest) if rest > LEAST_PIVOT * size else 0
                valid &= -ROUNDING * size <= rest <= DBL_MAX
            else:
                out[i, j] = rest / out[j, j] if out[j, j] else 0
                valid &= out[j, j] != 0 or fabs(rest) <= ROUNDING * size
    require(team, valid, "VI must be finite and positive semidefinite, as an inverse covariance is")


cdef double[:, ::1] find_factor(
    Team* team, const Declaration* declared, const double[::1] table, intp width, double* room
) noexcept nogil:
    """`room` is as large as the table, and zero."""
    cdef intp height = 1 if declared.table == VARIANCES else width
    cdef double[:, ::1] factor = view_2d(room, height, width)
    if not require(
        team, table.shape[0] == height * width, "%s needs %zd values for %zd columns, not %zd",
        <const char*>"V" if declared.table == VARIANCES else <const char*>"VI",
        height * width, width, table.shape[0],
    ):
        return factor
    if declared.table == VARIANCES:
        invert_deviations(team, table, factor[0])
    else:
        cholesky(team, view_2d(&table[0], width, width), factor)
    return factor


cdef struct Job:
    const Array* rows
    const double* origin
    const double* factor
    intp height  # of the factor
    char* out    # float32 for float32 rows, and otherwise float64


cdef void whiten_rows(
    const Job* job, Picks rows, double[::1] sums, real[:, ::1] out
) noexcept nogil:
    cdef intp width = out.shape[1], row, i, j
    cdef const double[:, ::1] factor = view_2d(job.factor, job.height, width)
    cdef const double[::1] origin = view(job.origin, width)
    cdef double offset
    for row in range(rows.first, rows.first + rows.count):
        for i in range(width):
            offset = cell(job.rows, row, i) - origin[i]
            sums[i] = offset * factor[min(i, job.height - 1), i]
            if job.height > 1:
                for j in range(i):
                    sums[j] += offset * factor[i, j]
        for i in range(width):
            out[row, i] = <real>sums[i]


cdef void whiten_task(void* context, intp task, Worker* worker) noexcept nogil:
    cdef const Job* job = <const Job*>context
    cdef intp n = job.rows.n_rows, width = job.rows.n_columns
    cdef Picks rows = part(span(0, n), task * TASK_ROWS, TASK_ROWS)
    cdef double[::1] sums = view(<double*>scratch(worker, TASK_BUFFER, 8 * width), width)
    if stopped(worker):
        return
    if job.rows.element == FLOAT32:
        whiten_rows(job, rows, sums, view_2d(<float*>job.out, n, width))
    else:
        whiten_rows(job, rows, sums, view_2d(<double*>job.out, n, width))


cdef Array whiten(
    Team* team, const Array* rows, const double[::1] origin, const double[:, ::1] factor, char* out
) noexcept nogil:
    cdef Job job = Job(rows, &origin[0], &factor[0, 0], factor.shape[0], out)
    cdef bint single = rows.element == FLOAT32
    run(
        team, whiten_task, &job, ceil_div(rows.n_rows, TASK_ROWS),
        (1 + 0.15 * factor.shape[0]) * rows.n_rows * rows.n_columns,
    )
    return Array(
        out, FLOAT32 if single else FLOAT64, rows.n_rows, rows.n_columns,
        rows.n_columns * real_size(single), real_size(single),
    )


cdef void whiten_source(
    Team* team, const Declaration* declared, const double[::1] table, Source* source
) noexcept nogil:
    """Replace a source of the rows as they are. The new rows belong to the team."""
    cdef intp width = source.points.n_columns, column
    cdef double[::1] origin = new_doubles(team, width), room = new_zeros(team, table.shape[0])
    cdef const double[:, ::1] factor = find_factor(team, declared, table, width, address(room))
    cdef Array points, candidates
    cdef char* out = <char*>allocate(team, source.n_points, 8 * width)
    if team.status:
        return
    for column in range(width):
        origin[column] = cell(&source.candidates, 0, column)
    points = whiten(team, &source.points, origin, factor, out)
    if not source.same_points:
        out = <char*>allocate(team, source.n_candidates, 8 * width)
        candidates = whiten(team, &source.candidates, origin, factor, out)
    if not team.status:
        source[0] = feature_source(
            team, &points, NULL if source.same_points else &candidates, declared, table[:0]
        )


def factor_of(str metric, const double[::1] table, intp n_features):
    cdef Call call = Call(1)
    cdef double[::1] room = np.zeros(table.shape[0])
    with call:
        find_factor(&call.team, find_declaration(metric.encode()), table, n_features, address(room))
    return np.asarray(room).reshape(-1, n_features)


def whitened(Call call, rows, const double[::1] origin, const double[:, ::1] factor):
    cdef Array array = as_array(rows)
    out = np.empty(rows.shape, np.float32 if array.element == FLOAT32 else np.float64)
    cdef char* values = <char*>as_array(out).data
    with call, nogil:
        whiten(&call.team, &array, origin, factor, values)
    return out
