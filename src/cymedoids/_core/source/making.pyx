"""Making a source from a caller's matrix or function, and the checks that are due at that point.

A matrix's values are not read here: `fetch` checks them on the way through the first pass.
"""

from libc.float cimport DBL_EPSILON, FLT_EPSILON
from libc.string cimport memset

from cymedoids._core.checks cimport require
from cymedoids._core.simd.table cimport cell, is_single_float, real_size
from cymedoids._core.source.base cimport COMPUTED, CONDENSED, MATRIX
from cymedoids._core.source.lookalikes cimport diagonal_noise, refuse_one_triangle

cdef enum:
    NOISE_SAMPLES = 16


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
    source.single = is_single_float(array.element)
    source.nanoseconds = 0.03 * real_size(source.single)
    source.noise = rounding_noise(typical_value(&array), source.single)
    return source


cdef Source matrix_source(Team* team, Array matrix, bint same_points) noexcept nogil:
    """Distances among the same points, or the costs of points × sites."""
    cdef Source source = stored_source(MATRIX, matrix, matrix.n_rows, matrix.n_columns, same_points)
    cdef double value, highest = max(source.noise, diagonal_noise(typical_value(&matrix)))
    cdef intp i
    if not same_points or not require(
        team, matrix.n_rows == matrix.n_columns,
        "metric='precomputed' needs a square matrix, but data has shape (%zd, %zd); for points "
        "and candidate sites use metric='costs'", matrix.n_rows, matrix.n_columns,
    ):
        return source
    refuse_one_triangle(team, &matrix)
    for i in range(matrix.n_rows):
        value = cell(&matrix, i, i)
        if not -source.noise <= value <= highest:
            require(
                team, value == value, "the distance at [%zd, %zd] is NaN: clip what rounding put "
                "out of range, as in np.arccos(np.clip(cosines, -1, 1))", i, i,
            )
            require(
                team, False, "the distance at [%zd, %zd] is %g, but the diagonal must be zero. If "
                "this is a similarity matrix, pass a dissimilarity such as 1 - similarity; if the "
                "diagonal is a real cost, use metric='costs'", i, i, value,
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
