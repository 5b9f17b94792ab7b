"""A source of features: a declared metric, fitted to its parameters and to the rows."""

from libc.math cimport INFINITY, M_PI, floor, frexp, ldexp, log, sqrt

from cymedoids._core.checks cimport require
from cymedoids._core.runtime.platform cimport ceil_div, intp
from cymedoids._core.runtime.views cimport view_2d
from cymedoids._core.simd.table cimport (
    AS_GIVEN,
    BITS,
    CACHED_STATES,
    CENTRED_UNIT_LENGTH,
    GOWER,
    HAMMING_PLANES,
    INT8,
    MATCHING,
    MISMATCHES,
    MOST_MULTIPLIED,
    NO_KERNEL,
    ON_SPHERE,
    POWERS,
    PRESENT_SQUARES,
    SERIES,
    SHARES,
    TIME_WARP_EDIT,
    UINT8,
    UNIT_LENGTH,
    Metric,
    is_single_float,
    real_size,
)
from cymedoids._core.source.base cimport FEATURES
from cymedoids._core.source.declarations cimport (
    COLUMN_TYPES,
    SUBSTITUTIONS,
    Parameter,
    allows,
    find_declaration,
)
from cymedoids._core.source.domains cimport Extent, check_rows
from cymedoids._core.source.gaps cimport farthest_possible
from cymedoids._core.source.making cimport blank_source

cdef double LONGEST_SERIES = 2.0 ** 22  # float32 counts steps exactly well beyond this
cdef double BITS_NANOSECONDS = 0.5, WORD_NANOSECONDS = 0.12
cdef intp FEWEST_PLANE_FEATURES = 32  # shorter rows of bytes are as quick to compare one by one
cdef double MULTIPLIED_NANOSECONDS = 0.15  # a feature, for a low whole order of Minkowski


cdef void read_parameters(
    Team* team, const Declaration* declared, const double[::1] given, Metric* metric
) noexcept nogil:
    """Those with a default may be left off the end. Any further numbers are the metric's table."""
    cdef const Parameter* parameter
    cdef intp p, n_further = given.shape[0] - declared.n_parameters
    for p in range(declared.n_parameters):
        parameter = &declared.parameters[p]
        metric.parameters[p] = given[p] if p < given.shape[0] else parameter.default
        require(
            team, allows(parameter, metric.parameters[p]), "%s must be %s, not %g",
            parameter.name, parameter.rule, metric.parameters[p],
        )
    if declared.table == COLUMN_TYPES:
        read_columns(team, given, metric)
    elif declared.table == SUBSTITUTIONS and n_further > 0:
        read_substitutions(team, given[declared.n_parameters :], metric)
    else:
        require(team, n_further <= 0, "the metric takes fewer parameters, not %zd", given.shape[0])


cdef void read_columns(Team* team, const double[::1] table, Metric* metric) noexcept nogil:
    cdef double kind, weight
    cdef intp column
    if not require(
        team, table.shape[0] == 2 * metric.n_features,
        "metric='gower' needs two parameters for each column, not %zd", table.shape[0],
    ):
        return
    metric.table = &table[0]
    for column in range(metric.n_features):
        kind, weight = table[2 * column], table[2 * column + 1]
        require(team, kind == 0 or kind == 1 or kind == 2, "a type must be 0, 1 or 2, not %g", kind)
        require(team, 0 < weight <= 1e18, "a weight must be above 0, up to 1e18, not %g", weight)


cdef void read_substitutions(Team* team, const double[::1] table, Metric* metric) noexcept nogil:
    cdef intp side = <intp>sqrt(<double>table.shape[0]), one, other
    cdef const double[:, ::1] costs = view_2d(&table[0], side, side)
    require(team, side * side == table.shape[0], "the table of substitution costs must be square")
    metric.table, metric.n_states = &table[0], side
    for one in range(side):
        for other in range(side):
            require(
                team,
                0 <= costs[one, other] <= (0 if one == other else 1e18)
                and costs[one, other] == costs[other, one],
                "substitution[%zd, %zd] is %g, but costs are from 0 to 1e18, the same both ways, "
                "and 0 from a state to itself", one, other, costs[one, other],
            )


cdef void read_steps(Team* team, double window, double n_channels, Metric* metric) noexcept nogil:
    cdef double length = metric.n_features / n_channels
    require(
        team, length == floor(length),
        "the number of channels must divide the number of columns, not %g", n_channels,
    )
    if require(
        team, length <= LONGEST_SERIES, "a series may have at most 2**22 steps, not %g", length
    ):
        metric.n_channels = <intp>n_channels
        metric.window = <intp>(window if 0 < window < length else length)
        metric.work_blocks = 1


cdef void set_encoding(Team* team, const Declaration* declared, Source* source) noexcept nogil:
    cdef Metric* metric = &source.metric
    metric.kernel, metric.encoding = declared.kernel, declared.encoding
    metric.width = metric.n_features + (metric.encoding != AS_GIVEN)
    metric.input_scale = metric.output_scale = 1
    if declared.bit_kernel != NO_KERNEL and metric.parameters[0]:
        metric.packed = require(
            team, source.points.element == source.candidates.element == UINT8,
            "packed bits are uint8, so for another type the flag must be 0",
        )
    elif metric.encoding == UNIT_LENGTH or metric.encoding == CENTRED_UNIT_LENGTH:
        metric.output_scale = 0.5  # 1 - cosine is half the squared distance, which does not cancel
    elif metric.encoding == SHARES:
        metric.width, metric.output_scale = 2 * metric.width, 1 / sqrt(log(metric.parameters[0]))
    elif metric.kernel == MATCHING:
        read_steps(team, 0, 1, metric)
        metric.work_blocks, metric.output_scale = 1 + CACHED_STATES, metric.parameters[0]
    elif metric.encoding == SERIES:
        read_steps(team, metric.parameters[0], metric.parameters[1], metric)
        if metric.kernel == TIME_WARP_EDIT and not team.status:
            metric.width += metric.n_features // metric.n_channels
            metric.work_blocks = 2
    elif metric.encoding == ON_SPHERE:
        metric.input_scale = 1 if metric.parameters[1] else M_PI / 180
        metric.output_scale = metric.parameters[0]
        require(
            team, metric.n_features == 2,
            "metric='haversine' needs 2 columns, latitude and longitude, not %zd",
            metric.n_features,
        )


cdef void keep_in_range(Source* source, double largest, int degree) noexcept nogil:
    """Keep squares of extreme features from overflowing or vanishing."""
    cdef int exponent
    if source.metric.encoding == CENTRED_UNIT_LENGTH and largest > 1e290:
        source.metric.input_scale = ldexp(1, -64)  # room for the sum that gives the mean
    if degree < 0 or largest == 0 or 1e-9 < largest < 1e14:
        return
    source.single = False
    if 1e-100 < largest < 1e100:
        return
    frexp(largest, &exponent)
    if exponent > 0:  # only down to 2 ** 465, so that one huge row does not flatten the others
        exponent = max(exponent - 465, 0)
    exponent = max(exponent, -1000)
    source.metric.input_scale = ldexp(1, -exponent)
    source.metric.output_scale *= ldexp(1, degree * exponent)
    source.checked = False  # the distances themselves may be too large


cdef const Declaration* plain_order(const Declaration* minkowski, double order) noexcept nogil:
    if order == 1 or order == 2:
        return find_declaration("manhattan") if order == 1 else find_declaration("euclidean")
    return find_declaration("chebyshev") if order == INFINITY else minkowski


cdef void set_kernel(const Declaration* declared, Extent extent, Source* source) noexcept nogil:
    cdef Metric* metric = &source.metric
    cdef double pair_cost = declared.pair_cost, feature_cost = declared.feature_cost
    cdef double order = metric.parameters[0]
    cdef int n_planes
    source.single &= declared.float32
    source.triangle = declared.triangle
    if metric.packed or metric.encoding == BITS or (extent.binary and not source.single):
        metric.kernel, metric.encoding, source.single = declared.bit_kernel, BITS, False
        metric.width = ceil_div(metric.n_features, 8 if metric.packed else 64) + 1
        pair_cost, feature_cost = BITS_NANOSECONDS, WORD_NANOSECONDS
    elif metric.kernel == MISMATCHES and metric.n_features >= FEWEST_PLANE_FEATURES and (
        source.points.element == source.candidates.element == UINT8
    ):
        frexp(extent.largest, &n_planes)
        metric.kernel, metric.encoding, metric.n_planes = HAMMING_PLANES, BITS, n_planes
        metric.width = ceil_div(metric.n_features, 64) * n_planes + 1
        pair_cost, feature_cost = BITS_NANOSECONDS, WORD_NANOSECONDS
    elif metric.encoding == SERIES:  # each step is compared with those in its window
        feature_cost *= min(2 * metric.window + 2, metric.n_features // metric.n_channels)
        # A band breaks the triangle inequality, and a table of costs may.
        source.triangle &= metric.window * metric.n_channels == metric.n_features
        source.triangle &= metric.n_states == 0
    elif metric.kernel == PRESENT_SQUARES:
        source.checked = extent.largest < 1e100
        if metric.parameters[1] == 0:
            metric.parameters[1] = farthest_possible(&source.points, &source.candidates)
    elif metric.kernel == POWERS:
        source.triangle = source.checked = order >= 1  # a high root of a sum may be too large
        if order == floor(order) and order <= <int>MOST_MULTIPLIED:
            feature_cost = MULTIPLIED_NANOSECONDS
    elif metric.kernel == GOWER:
        source.checked = False  # a new value may lie any way outside its range
    keep_in_range(source, extent.largest, -1 if metric.encoding == BITS else declared.degree)
    source.nanoseconds = (pair_cost + feature_cost * metric.width) * real_size(source.single) / 8


cdef inline bint is_narrow(const Array* rows, Extent extent) noexcept nogil:
    """Whether float32 distances suit them. Integers that are all bits go to the kernels of bits."""
    return is_single_float(rows.element) or (rows.element == INT8 and not extent.binary)


cdef Source feature_source(
    Team* team, const Array* points, const Array* candidates, const Declaration* declared,
    const double[::1] parameters,
) noexcept nogil:
    """With `candidates` NULL, they are the points. The parameters must outlive the source."""
    cdef bint same_points = candidates == NULL
    cdef Extent extent = Extent(0, declared.bit_kernel != NO_KERNEL)
    if same_points:
        candidates = points
    cdef Source source = blank_source(FEATURES, points.n_rows, candidates.n_rows, same_points)
    source.points, source.candidates = points[0], candidates[0]
    source.symmetric, source.checked = same_points and declared.symmetric, True
    source.metric.n_features = points.n_columns
    if not require(
        team, candidates.n_columns == points.n_columns,
        "the candidates have %zd features, but the points have %zd",
        candidates.n_columns, points.n_columns,
    ):
        return source
    read_parameters(team, declared, parameters, &source.metric)
    if declared.kernel == POWERS:
        declared = plain_order(declared, source.metric.parameters[0])
    if not team.status:
        set_encoding(team, declared, &source)
    check_rows(team, declared, &source.metric, points, &extent)
    if not same_points:
        check_rows(team, declared, &source.metric, candidates, &extent)
    source.single = is_narrow(points, extent) and is_narrow(candidates, extent)
    if not team.status:
        set_kernel(declared, extent, &source)
    return source
