"""The metrics on features: what each name means to the kernels."""

from libc.math cimport frexp, ldexp
from libc.stdio cimport snprintf
from libc.string cimport strcmp

from cymedoids._core.kernels.table cimport (
    ABSOLUTES,
    AS_GIVEN,
    GOWER,
    PATTERNS,
    ROOT_OF_SQUARES,
    SQUARES,
    UNIT_LENGTH,
    Metric,
    real_size,
)
from cymedoids._core.team cimport BAD_INPUT, MESSAGE_SIZE, fail


cdef void keep_in_range(Source* source, double largest, int degree) noexcept nogil:
    """Keep squares of extreme features from overflowing or vanishing.

    The metric's values grow as the features' scale to the power `degree`.
    """
    cdef int exponent
    if largest == 0 or 1e-9 < largest < 1e14:
        return
    source.single = False
    if 1e-100 < largest < 1e100:
        return
    frexp(largest, &exponent)
    if exponent > 0:  # only down to 2 ** 465, so that one huge row does not flatten the others
        exponent = max(exponent - 465, 0)
    exponent = max(exponent, -1000)
    source.metric.input_scale = ldexp(1, -exponent)
    source.metric.output_scale = ldexp(1, degree * exponent)
    source.checked = False  # the distances themselves may be too large


cdef bint allows_missing(const char* name) noexcept nogil:
    """Whether the metric gives NaN a meaning."""
    return strcmp(name, "gower") == 0


cdef void set_metric(Team* team, Source* source, const char* name, double largest) noexcept nogil:
    """Complete a source of features, whose largest magnitude is `largest`."""
    cdef Metric* metric = &source.metric
    cdef char* message
    metric.encoding, metric.width = AS_GIVEN, source.points.n_columns
    metric.input_scale = metric.output_scale = 1

    if strcmp(name, "euclidean") == 0:
        metric.kernel, source.triangle = ROOT_OF_SQUARES, True
        keep_in_range(source, largest, 1)
    elif strcmp(name, "sqeuclidean") == 0:
        metric.kernel = SQUARES
        keep_in_range(source, largest, 2)
    elif strcmp(name, "manhattan") == 0:
        metric.kernel, source.triangle = ABSOLUTES, True
        keep_in_range(source, largest, 1)
    elif strcmp(name, "cosine") == 0:
        # Between unit vectors, 1 - cosine is half the squared distance, which does not cancel.
        metric.kernel, metric.encoding, metric.output_scale = SQUARES, UNIT_LENGTH, 0.5
        metric.width += 1
    elif strcmp(name, "gower") == 0 and metric.n_parameters == 2 * metric.width:
        metric.kernel, source.single = GOWER, False
    elif strcmp(name, "pattern") == 0 and metric.n_parameters == 1 and metric.width % 2 == 0:
        metric.kernel, source.single = PATTERNS, False
    else:
        message = fail(team, BAD_INPUT)
        if message != NULL:
            snprintf(message, MESSAGE_SIZE, "unknown metric '%.60s'", name)
    source.nanoseconds = (0.04 + 0.0025 * metric.width) * real_size(source.single)
