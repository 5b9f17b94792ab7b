# From a caller's `cymedoids_data` to a source.

cdef double UNKNOWN_NANOSECONDS = 10  # for a distance function


cdef bint read_type(Team* team, const char* name, int type, Element* element) noexcept nogil:
    if type == c.CYMEDOIDS_FLOAT64:
        element[0] = FLOAT64
    elif type == c.CYMEDOIDS_FLOAT32:
        element[0] = FLOAT32
    elif type == c.CYMEDOIDS_INT64:
        element[0] = INT64
    elif type == c.CYMEDOIDS_INT32:
        element[0] = INT32
    else:
        element[0] = UINT8
    return require(
        team, c.cymedoids_type_size(type) > 0,
        "%s has the type %zd, which is not one such as CYMEDOIDS_FLOAT64", name, type,
    )


cdef bint read_array(
    Team* team, const char* name, const c.cymedoids_array* given, Array* array,
    intp fewest_columns=1, intp most_columns=MAX_ROWS,
) noexcept nogil:
    array[0] = Array(
        <const char*>given.values, UINT8, given.n_rows, given.n_columns,
        given.row_stride if given.n_rows > 1 else 0,
        given.column_stride if given.n_columns > 1 else c.cymedoids_type_size(given.type),
    )
    require(
        team, 1 <= given.n_rows <= MAX_ROWS and fewest_columns <= given.n_columns <= most_columns,
        "%s has %zd rows and %zd columns, but each side must be from 1 to %zd", name,
        given.n_rows, given.n_columns, MAX_ROWS,
    )
    return read_type(team, name, given.type, &array.element) and (
        given.n_columns == 0 or check_layout(team, name, given)
    )


cdef void check_codes(
    Team* team, const char* name, const Array* rows, const double* parameters
) noexcept nogil:
    """Python numbers Gower's categories itself; a C caller's codes might be anything."""
    cdef intp row, column
    cdef double code, kind
    for column in range(rows.n_columns):
        kind = parameters[2 * column]
        for row in range(0 if kind == <int>INTERVAL_COLUMN else rows.n_rows):
            code = cell(rows, row, column)
            if code == code and not require(
                team,
                code == 0 or code == 1
                or (kind == <int>NOMINAL_COLUMN and code == floor(code) and fabs(code) < 2.0 ** 53),
                "%s has no valid code at [%zd, %zd]: a column of type 1 holds whole numbers below "
                "2**53, and one of type 2 holds 0 and 1", name, row, column,
            ):
                return


cdef void read_features(Team* team, const c.cymedoids_data* data, Source* source) noexcept nogil:
    cdef Array points, candidates
    if not (
        read_array(team, "data->array", &data.array, &points)
        and check_pointer(team, "data->metric", data.metric)
        and check_integer(team, "data->n_parameters", data.n_parameters, 0)
        and (data.n_parameters == 0 or check_pointer(team, "data->parameters", data.parameters))
        # Its rows are laid out by `Patterns`, in a way that is free to change.
        and require(team, strcmp(data.metric, "pattern") != 0, "'%s' needs Python", data.metric)
    ):
        return
    if data.candidates != NULL and not (
        read_array(team, "data->candidates", data.candidates, &candidates)
        and require(
            team, candidates.n_columns == points.n_columns,
            "%s has %zd features, but the points have %zd", "data->candidates",
            candidates.n_columns, points.n_columns,
        )
    ):
        return
    source[0] = feature_source(
        team, &points, NULL if data.candidates == NULL else &candidates,
        data.metric, data.parameters, data.n_parameters,
    )
    if team.status:
        return
    if source.metric.kernel == GREAT_CIRCLE and data.n_parameters < 2:
        refuse_radians(team, &source.points, &source.candidates)
    if data.n_parameters == 0 and (
        strcmp(data.metric, "hamming") == 0 or strcmp(data.metric, "jaccard") == 0
        or strcmp(data.metric, "tanimoto") == 0
    ):
        refuse_packed(team, &source.points, &source.candidates)
    if source.metric.kernel == GOWER:
        check_codes(team, "data->array", &points, data.parameters)
        if data.candidates != NULL:
            check_codes(team, "data->candidates", &candidates, data.parameters)


cdef void read_matrix(Team* team, const c.cymedoids_data* data, Source* source) noexcept nogil:
    cdef bint same_points = data.kind == c.CYMEDOIDS_DISTANCES
    cdef Array matrix
    if read_array(team, "data->array", &data.array, &matrix) and require(
        team, not same_points or matrix.n_rows == matrix.n_columns,
        "%s must be square, but it is %zd by %zd; for points and sites use cymedoids_costs",
        "a matrix of distances", matrix.n_rows, matrix.n_columns,
    ):
        source[0] = matrix_source(team, matrix, same_points)


cdef void read_condensed(Team* team, const c.cymedoids_data* data, Source* source) noexcept nogil:
    cdef int64_t n = data.n_points
    cdef Array vector
    if (
        check_integer(team, "data->n_points", data.n_points, 1, MAX_ROWS)
        and read_array(team, "data->array", &data.array, &vector, 0, PY_SSIZE_T_MAX)
        and require(
            team, vector.n_rows == 1 and vector.n_columns == n * (n - 1) // 2,
            "%s of %zd points is one row of n(n - 1)/2 values, not %zd by %zd",
            "a condensed matrix", data.n_points, vector.n_rows, vector.n_columns,
        )
        and require(
            team, vector.element == FLOAT64 or vector.element == FLOAT32,
            "%s must be CYMEDOIDS_FLOAT64 or CYMEDOIDS_FLOAT32", "a condensed matrix",
        )
    ):
        source[0] = condensed_source(team, vector, data.n_points)


cdef void read_function(Team* team, const c.cymedoids_data* data, Source* source) noexcept nogil:
    cdef Callback* callback = <Callback*>allocate_zeros(team, 1, sizeof(Callback))
    check_pointer(team, "data->distance", <const void*>data.distance)
    check_integer(team, "data->n_points", data.n_points, 1, MAX_ROWS)
    check_integer(team, "data->n_sites", data.n_sites, 0, MAX_ROWS)
    if check_number(team, "data->nanoseconds", data.nanoseconds, 0, 1e12):
        callback.function, callback.user = data.distance, data.user
        callback.n_points, callback.n_candidates = data.n_points, data.n_sites or data.n_points
        callback.same_points = data.n_sites == 0
        source[0] = callback_source(team, callback, data.nanoseconds or UNKNOWN_NANOSECONDS)


cdef bint read_data(Team* team, const c.cymedoids_data* given, Source* source) noexcept nogil:
    cdef c.cymedoids_data data
    if not read_struct(team, "data", given, &data, sizeof(data), FIRST_DATA_SIZE):
        return False
    require(
        team, data.candidates == NULL or data.kind == c.CYMEDOIDS_FEATURES,
        "%s is for features; other data already holds its candidates", "data->candidates",
    )
    if data.kind == c.CYMEDOIDS_FEATURES:
        read_features(team, &data, source)
    elif data.kind == c.CYMEDOIDS_DISTANCES or data.kind == c.CYMEDOIDS_COSTS:
        read_matrix(team, &data, source)
    elif data.kind == c.CYMEDOIDS_CONDENSED:
        read_condensed(team, &data, source)
    elif data.kind == c.CYMEDOIDS_FUNCTION:
        read_function(team, &data, source)
    else:
        require(
            team, False, "%s is %zd, which is not one such as CYMEDOIDS_FEATURES", "data->kind",
            data.kind,
        )
    if team.status:
        return False
    source.weights = data.weights
    return data.weights == NULL or check_weights(team, data.weights, source.n_points)
