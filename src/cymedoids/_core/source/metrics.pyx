"""The metrics on features: what each name and its parameters mean to the kernels.

The parameters, of which those with a default may be left off the end:

    minkowski  the order p (2)
    hamming, jaccard, tanimoto  1 if the bytes hold packed bits (0)
    haversine  the radius (the Earth's, in km); 1 if angles are radians (0, for degrees)
    dtw        the window (0, for none); the number of channels (1). NaN pads a short series
    gower      for each column, a GowerColumn and a weight. NaN is a missing value
    pattern    w
"""

from libc.float cimport DBL_MAX
from libc.math cimport INFINITY, M_PI, fabs, floor, frexp, isnan, ldexp
from libc.stdint cimport int64_t
from libc.stdio cimport snprintf
from libc.string cimport strcmp

from cymedoids._core.runtime.platform cimport ceil_div
from cymedoids._core.runtime.team cimport BAD_INPUT, MESSAGE_SIZE, fail
from cymedoids._core.simd.dispatch cimport kernels
from cymedoids._core.simd.table cimport (
    ABSOLUTES,
    AS_GIVEN,
    ASYMMETRIC_COLUMN,
    BITS,
    CENTRED_UNIT_LENGTH,
    GOWER,
    GREAT_CIRCLE,
    HAMMING_BITS,
    INT64,
    JACCARD_BITS,
    LARGEST,
    MISMATCHES,
    ON_SPHERE,
    PATTERNS,
    POWERS,
    RATIOS,
    ROOT_OF_SQUARES,
    SERIES,
    SQUARES,
    TANIMOTO,
    UINT8,
    UNIT_LENGTH,
    WARPING,
    WITH_TOTAL,
    FeatureKernel,
    Metric,
    real_size,
    span,
)

cdef double EARTH_RADIUS = 6371.0088  # the mean, in km
cdef double LONGEST_SERIES = 2.0 ** 22  # float32 counts steps exactly well beyond this


cdef double cell(const Array* array, intp row, intp column) noexcept nogil:
    cdef const char* line = array.data + row * array.row_stride
    cdef double value
    kernels.copy_lines(
        &line, 1, array.element, array.column_stride, span(column, 1), False, False, &value, 0
    )
    return value


cdef double diagonal_noise(double typical) noexcept nogil:
    """A root or an arc cosine turns float32's rounding into a thousandth of a distance."""
    return 0.01 * typical


cdef bint require(Team* team, bint holds, const char* rule, double value) noexcept nogil:
    cdef char* message = NULL if holds else fail(team, BAD_INPUT)
    if message != NULL:
        snprintf(message, MESSAGE_SIZE, "%s, not %g", rule, value)
    return holds


cdef void refuse_cell(
    Team* team, const Array* features, intp row, intp column, const char* rule
) noexcept nogil:
    cdef char* message = fail(team, BAD_INPUT)
    if message != NULL:
        snprintf(
            message, MESSAGE_SIZE, "the feature at [%zd, %zd] is %.12g: %s",
            row, column, cell(features, row, column), rule,
        )


cdef void check_integers(Team* team, const Array* features) noexcept nogil:
    """Refuse an int64 that float64 would round. Python sends none: see `_metrics/integers.py`."""
    cdef intp row, column
    cdef int64_t value
    for row in range(features.n_rows if features.element == INT64 else 0):
        for column in range(features.n_columns):
            value = (<const int64_t*>(
                features.data + row * features.row_stride + column * features.column_stride
            ))[0]
            if <double>value >= 2.0 ** 63 or <int64_t><double>value != value:
                refuse_cell(
                    team, features, row, column,
                    "an integer beyond 2**53 would be rounded; subtract an offset or use a "
                    "coarser unit",
                )
                return


cdef double parameter(const Metric* metric, intp position, double default) noexcept nogil:
    return metric.parameters[position] if position < metric.n_parameters else default


cdef bint is_whole(double value, double low, double high) noexcept nogil:
    return low <= value <= high and value == floor(value)


cdef void use(
    Source* source, FeatureKernel kernel, double fixed_cost, double cost_per_value
) noexcept nogil:
    """The costs are nanoseconds a distance in float64 on one thread with AVX-512."""
    source.metric.kernel = kernel
    source.nanoseconds = fixed_cost + cost_per_value * source.metric.width
    source.nanoseconds *= real_size(source.single) / 8.0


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


cdef void set_minkowski(Team* team, Source* source, double order, double largest) noexcept nogil:
    if not require(team, order > 0, "metric='minkowski' needs a positive p", order):
        return
    source.triangle = order >= 1
    keep_in_range(source, largest, 1)
    if order == 2:
        use(source, ROOT_OF_SQUARES, 0.32, 0.02)
    elif order == 1:
        use(source, ABSOLUTES, 0.32, 0.035)
    elif order == INFINITY:
        use(source, LARGEST, 0.32, 0.035)
    else:
        source.single = False
        source.checked &= order >= 1  # a high root of a sum may be too large
        use(source, POWERS, 2, 0.15 if is_whole(order, 1, 8) else 1.5)


cdef void set_angular(Source* source, bint centred, double largest) noexcept nogil:
    """Between unit vectors, 1 - cosine is half the squared distance, which does not cancel."""
    cdef Metric* metric = &source.metric
    metric.encoding = CENTRED_UNIT_LENGTH if centred else UNIT_LENGTH
    metric.width, metric.output_scale = metric.n_features + 1, 0.5
    if centred and largest > 1e290:
        metric.input_scale = ldexp(1, -64)  # room for the sum that gives the mean
    use(source, SQUARES, 0.32, 0.02)


cdef void set_packing(Team* team, Source* source) noexcept nogil:
    cdef double packed = parameter(&source.metric, 0, 0)
    source.metric.packed = packed == 1
    require(team, is_whole(packed, 0, 1), "the flag for packed bits must be 0 or 1", packed)
    require(
        team, not packed or source.points.element == source.candidates.element == UINT8,
        "packed bits are uint8, so for another type the flag must be 0", packed,
    )


cdef bint has_bits(const Source* source, double largest) noexcept nogil:
    return source.metric.packed or (
        source.points.element == source.candidates.element == UINT8 and largest <= 1
    )


cdef void set_bits(Source* source, FeatureKernel kernel) noexcept nogil:
    source.metric.encoding = BITS
    source.metric.width = ceil_div(source.metric.n_features, 8 if source.metric.packed else 64) + 1
    source.single, source.triangle = False, True
    use(source, kernel, 0.5, 0.12)


cdef void set_hamming(Source* source, double largest) noexcept nogil:
    if has_bits(source, largest):
        set_bits(source, HAMMING_BITS)
        return
    source.triangle = True
    use(source, MISMATCHES, 0.4, 0.035)


cdef bint check_counts(Team* team, const Array* counts) noexcept nogil:
    """Refuse a negative one, and return whether all are 0 or 1."""
    cdef bint binary = True
    cdef intp row, column
    cdef double count
    for row in range(counts.n_rows):
        for column in range(counts.n_columns):
            count = cell(counts, row, column)
            binary &= count == 0 or count == 1
            if count < 0:
                refuse_cell(team, counts, row, column, "counts cannot be negative")
                return False
    return binary


cdef void set_tanimoto(Team* team, Source* source, double largest) noexcept nogil:
    if has_bits(source, largest) or (
        check_counts(team, &source.points)
        & (source.same_points or check_counts(team, &source.candidates))
    ):
        set_bits(source, JACCARD_BITS)
        return
    keep_in_range(source, largest, 0)
    source.metric.encoding, source.metric.width = WITH_TOTAL, source.metric.n_features + 1
    source.single, source.triangle = False, True
    use(source, TANIMOTO, 0.5, 0.035)


cdef void check_places(Team* team, const Array* places, double half_turn) noexcept nogil:
    cdef double slack = 1 + 1e-6  # π/2 in float32 is a little too large
    cdef intp row
    for row in range(places.n_rows):
        if fabs(cell(places, row, 0)) > half_turn / 2 * slack:
            refuse_cell(
                team, places, row, 0,
                "a latitude is between -90 and 90 degrees. Put latitude first and longitude second"
                if half_turn == 180 else "a latitude in radians is between -pi/2 and pi/2",
            )
            return
        if fabs(cell(places, row, 1)) > 2 * half_turn * slack:
            refuse_cell(team, places, row, 1, "a longitude is at most a full turn from zero")
            return


cdef void set_haversine(Team* team, Source* source) noexcept nogil:
    cdef Metric* metric = &source.metric
    cdef double radius = parameter(metric, 0, EARTH_RADIUS), radians = parameter(metric, 1, 0)
    cdef double half_turn = M_PI if radians else 180
    require(
        team, metric.n_features == 2,
        "metric='haversine' needs 2 columns, latitude and longitude", metric.n_features,
    )
    require(team, 0 < radius < 1e100, "the radius must be positive and below 1e100", radius)
    require(team, is_whole(radians, 0, 1), "the flag for radians must be 0 or 1", radians)
    if team.status:
        return
    check_places(team, &source.points, half_turn)
    if not source.same_points:
        check_places(team, &source.candidates, half_turn)
    metric.encoding, metric.width = ON_SPHERE, 3
    metric.input_scale, metric.output_scale = M_PI / half_turn, radius
    source.single, source.triangle = False, True
    use(source, GREAT_CIRCLE, 1.1, 0)


cdef void check_series(Team* team, const Array* series, intp n_channels) noexcept nogil:
    """NaN may only follow one or more whole steps, up to the end of the row."""
    cdef intp row, column, used
    for row in range(series.n_rows):
        used = series.n_columns
        while used > 0 and isnan(cell(series, row, used - 1)):
            used -= 1
        column = 0
        while column < used and not isnan(cell(series, row, column)):
            column += 1
        if column < used or used == 0 or used % n_channels:
            refuse_cell(
                team, series, row, column,
                "NaN may only pad the end of a series; fill its gaps, and drop an empty one",
            )
            return


cdef void set_warping(Team* team, Source* source, double largest) noexcept nogil:
    cdef Metric* metric = &source.metric
    cdef double window = parameter(metric, 0, 0), n_channels = parameter(metric, 1, 1)
    cdef intp length
    require(team, is_whole(window, 0, DBL_MAX), "the window must be a whole number", window)
    require(
        team, is_whole(n_channels, 1, metric.n_features) and metric.n_features % n_channels == 0,
        "the number of channels must divide the number of columns", n_channels,
    )
    require(
        team, metric.n_features <= LONGEST_SERIES * n_channels,
        "a series may have at most 2**22 steps", metric.n_features / n_channels,
    )
    if team.status:
        return
    metric.n_channels = <intp>n_channels
    length = metric.n_features // metric.n_channels
    metric.window = <intp>window if 0 < window < length else length
    check_series(team, &source.points, metric.n_channels)
    if not source.same_points:
        check_series(team, &source.candidates, metric.n_channels)
    metric.encoding, metric.width = SERIES, metric.n_features + 1
    keep_in_range(source, largest, 1)
    use(source, WARPING, 2, 0.1 * min(2 * metric.window + 2, length))


cdef void set_gower(Team* team, Source* source) noexcept nogil:
    cdef Metric* metric = &source.metric
    cdef double kind, weight
    cdef intp column
    if not require(
        team, metric.n_parameters == 2 * metric.n_features,
        "metric='gower' needs two parameters for each column", metric.n_parameters,
    ):
        return
    for column in range(metric.n_features):
        kind, weight = metric.parameters[2 * column], metric.parameters[2 * column + 1]
        require(team, is_whole(kind, 0, <int>ASYMMETRIC_COLUMN), "a type must be 0, 1 or 2", kind)
        require(team, 0 < weight <= 1e18, "a weight must be above 0 and at most 1e18", weight)
    source.single = source.checked = False  # a new value may lie any way outside its range
    use(source, GOWER, 0.4, 0.12)


cdef bint allows_missing(const char* name) noexcept nogil:
    """Whether the metric gives NaN a meaning."""
    return strcmp(name, "gower") == 0 or strcmp(name, "dtw") == 0


cdef void set_metric(Team* team, Source* source, const char* name, double largest) noexcept nogil:
    """Complete a source of features, whose largest magnitude is `largest`."""
    cdef Metric* metric = &source.metric
    cdef intp most_parameters = 0
    cdef char* message
    metric.encoding = AS_GIVEN
    metric.width = metric.n_features = source.points.n_columns
    metric.input_scale = metric.output_scale = 1
    if largest >= 2.0 ** 53 and strcmp(name, "jaccard") != 0:  # which asks only what is zero
        check_integers(team, &source.points)
        if not source.same_points:
            check_integers(team, &source.candidates)

    if strcmp(name, "euclidean") == 0:
        set_minkowski(team, source, 2, largest)
    elif strcmp(name, "manhattan") == 0:
        set_minkowski(team, source, 1, largest)
    elif strcmp(name, "chebyshev") == 0:
        set_minkowski(team, source, INFINITY, largest)
    elif strcmp(name, "minkowski") == 0:
        most_parameters = 1
        set_minkowski(team, source, parameter(metric, 0, 2), largest)
    elif strcmp(name, "sqeuclidean") == 0:
        keep_in_range(source, largest, 2)
        use(source, SQUARES, 0.32, 0.02)
    elif strcmp(name, "cosine") == 0:
        set_angular(source, False, largest)
    elif strcmp(name, "correlation") == 0:
        set_angular(source, True, largest)
    elif strcmp(name, "canberra") == 0:
        keep_in_range(source, largest, 0)
        source.triangle = True
        use(source, RATIOS, 0.32, 0.17)
    elif strcmp(name, "hamming") == 0:
        most_parameters = 1
        set_packing(team, source)
        set_hamming(source, largest)
    elif strcmp(name, "jaccard") == 0:
        most_parameters = 1
        set_packing(team, source)
        set_bits(source, JACCARD_BITS)
    elif strcmp(name, "tanimoto") == 0:
        most_parameters = 1
        set_packing(team, source)
        set_tanimoto(team, source, largest)
    elif strcmp(name, "haversine") == 0:
        most_parameters = 2
        set_haversine(team, source)
    elif strcmp(name, "dtw") == 0:
        most_parameters = 2
        set_warping(team, source, largest)
    elif strcmp(name, "gower") == 0:
        most_parameters = metric.n_parameters
        set_gower(team, source)
    elif strcmp(name, "pattern") == 0 and metric.n_parameters == 1 and metric.width % 2 == 0:
        most_parameters, source.single = 1, False
        use(source, PATTERNS, 0.32, 0.02)
    else:
        message = fail(team, BAD_INPUT)
        if message != NULL:
            snprintf(message, MESSAGE_SIZE, "unknown metric '%.60s'", name)
    require(
        team, metric.n_parameters <= most_parameters,
        "the metric takes fewer parameters", metric.n_parameters,
    )
