"""From a C caller's pointers and `cymedoids_data` to a source.

The checks here are on what Python cannot get wrong. The rules for the data itself are the core's.
"""

from cpython.pyport cimport PY_SSIZE_T_MAX
from libc.math cimport fabs
from libc.stdint cimport int64_t
from libc.string cimport memcpy, memset

from cymedoids._core.checks cimport check_shape, check_weights, require
from cymedoids._core.runtime.team cimport allocate_zeros
from cymedoids._core.runtime.views cimport view
from cymedoids._core.simd.table cimport (
    BFLOAT16,
    FLOAT16,
    FLOAT32,
    FLOAT64,
    INT32,
    INT64,
    INT8,
    UINT8,
    Array,
    Element,
)
from cymedoids._core.source.callback cimport Callback, callback_source
from cymedoids._core.source.declarations cimport (
    INVERSE_COVARIANCE,
    VARIANCES,
    Declaration,
    find_declaration,
)
from cymedoids._core.source.lookalikes cimport refuse_lookalikes
from cymedoids._core.source.making cimport condensed_source, matrix_source
from cymedoids._core.source.metrics cimport feature_source
from cymedoids._core.source.whitening cimport whiten_source

cdef size_t LARGEST_STRUCT = 1024  # a larger size is taken for uninitialized memory
cdef double UNKNOWN_NANOSECONDS = 10  # for a distance function
# In the header's order.
cdef Element[8] ELEMENTS = [FLOAT64, FLOAT32, INT64, INT32, UINT8, FLOAT16, BFLOAT16, INT8]


cdef bint check_pointer(Team* team, const char* name, const void* pointer) noexcept nogil:
    return require(team, pointer != NULL, "%s is NULL", name)


cdef bint check_at_least(Team* team, const char* name, intp value, intp low) noexcept nogil:
    return require(team, value >= low, "%s must be at least %zd, not %zd", name, low, value)


cdef bint check_list(Team* team, const char* name, const void* values, intp count) noexcept nogil:
    require(team, count >= 0, "the length of %s must be at least 0, not %zd", name, count)
    return require(team, count == 0 or values != NULL, "%s is NULL", name)


cdef bint has_size(const void* given, size_t first_size) noexcept nogil:
    return given != NULL and first_size <= (<const size_t*>given)[0] <= LARGEST_STRUCT


cdef bint read_struct(
    Team* team, const char* name, const void* given, void* out, size_t size, size_t first_size
) noexcept nogil:
    """Copy a struct from any release's header. Fields that an older one lacks are zero."""
    if not check_pointer(team, name, given):
        return False
    cdef size_t given_size = (<const size_t*>given)[0], place
    if not require(
        team, has_size(given, first_size),
        "%s->size is %zu; make the struct with its function from cymedoids.h", name, given_size,
    ):
        return False
    memset(out, 0, size)
    memcpy(out, given, min(size, given_size))
    for place in range(size, given_size):
        require(
            team, (<const char*>given)[place] == 0,
            "%s sets a field that this release of cymedoids lacks; upgrade cymedoids", name,
        )
    return not team.status


cdef bint check_layout(Team* team, const char* name, const c.cymedoids_array* array) noexcept nogil:
    """Whether each value of an array with at least one has an address, and an aligned one."""
    cdef intp size = c.cymedoids_type_size(array.type)
    cdef intp down = array.row_stride if array.n_rows > 1 else 0
    cdef intp across = array.column_stride if array.n_columns > 1 else 0
    cdef double extent = fabs(<double>down * array.n_rows) + fabs(<double>across * array.n_columns)
    require(team, array.values != NULL, "%s has a NULL pointer", name)
    require(
        team, (<size_t>array.values | <size_t>down | <size_t>across) % size == 0,
        "%s is not aligned: its address and its strides, %zd and %zd, must be multiples of %zd "
        "bytes", name, down, across, size,
    )
    return require(
        team,
        extent < <double>PY_SSIZE_T_MAX and (extent > 0 or array.n_rows == array.n_columns == 1),
        "%s has the strides %zd and %zd, which cannot be right; make it with cymedoids_rows",
        name, down, across,
    )


cdef bint read_array(
    Team* team, const char* name, const c.cymedoids_array* given, Array* array
) noexcept nogil:
    cdef intp size = c.cymedoids_type_size(given.type)
    if not require(
        team, size > 0, "%s has the type %d, which is not one such as CYMEDOIDS_FLOAT64",
        name, given.type,
    ):
        return False
    array[0] = Array(
        <const char*>given.values, ELEMENTS[given.type - c.CYMEDOIDS_FLOAT64],
        given.n_rows, given.n_columns, given.row_stride if given.n_rows > 1 else 0,
        given.column_stride if given.n_columns > 1 else size,
    )
    return given.n_columns == 0 or check_layout(team, name, given)


cdef bint read_rows(
    Team* team, const char* name, const c.cymedoids_array* given, Array* array
) noexcept nogil:
    return check_shape(team, name, given.n_rows, given.n_columns) and read_array(
        team, name, given, array
    )


cdef void read_features(Team* team, const c.cymedoids_data* data, Source* source) noexcept nogil:
    cdef Array points, candidates
    if not (
        read_rows(team, "data->array", &data.array, &points)
        and check_pointer(team, "data->metric", data.metric)
        and check_list(team, "data->parameters", data.parameters, data.n_parameters)
    ):
        return
    cdef const Declaration* declared = find_declaration(data.metric)
    if not (
        require(team, declared != NULL, "unknown metric '%.60s'", data.metric)
        and require(team, declared.from_c, "'%s' needs Python or another kind of data", data.metric)
    ):
        return
    if data.candidates != NULL and not read_rows(
        team, "data->candidates", data.candidates, &candidates
    ):
        return
    cdef const double[::1] parameters = view(data.parameters, data.n_parameters)
    cdef bint whitens = declared.table == VARIANCES or declared.table == INVERSE_COVARIANCE
    source[0] = feature_source(
        team, &points, NULL if data.candidates == NULL else &candidates, declared,
        parameters[:0] if whitens else parameters,
    )
    if whitens and not team.status:
        whiten_source(team, declared, parameters, source)
    if not team.status and data.n_parameters < declared.n_parameters:
        refuse_lookalikes(team, declared, &source.points, &source.candidates)


cdef void read_matrix(Team* team, const c.cymedoids_data* data, Source* source) noexcept nogil:
    cdef Array matrix
    if read_rows(team, "data->array", &data.array, &matrix):
        source[0] = matrix_source(team, matrix, data.kind == c.CYMEDOIDS_DISTANCES)


cdef void read_condensed(Team* team, const c.cymedoids_data* data, Source* source) noexcept nogil:
    cdef int64_t n = data.n_points
    cdef Array vector
    if (
        check_shape(team, "the condensed matrix", data.n_points, data.n_points)
        and require(
            team, data.array.n_rows == 1 and data.array.n_columns == n * (n - 1) // 2,
            "a condensed matrix of %zd points is one row of n(n - 1)/2 values, not %zd by %zd",
            data.n_points, data.array.n_rows, data.array.n_columns,
        )
        and read_array(team, "data->array", &data.array, &vector)
        and require(
            team, vector.element == FLOAT64 or vector.element == FLOAT32,
            "a condensed matrix must be CYMEDOIDS_FLOAT64 or CYMEDOIDS_FLOAT32",
        )
    ):
        source[0] = condensed_source(team, vector, data.n_points)


cdef void read_function(Team* team, const c.cymedoids_data* data, Source* source) noexcept nogil:
    cdef Callback* callback = <Callback*>allocate_zeros(team, 1, sizeof(Callback))
    check_pointer(team, "data->distance", <const void*>data.distance)
    check_at_least(team, "data->n_points", data.n_points, 1)
    check_at_least(team, "data->n_sites", data.n_sites, 0)
    check_shape(team, "the function's matrix", data.n_points, data.n_sites or data.n_points)
    if require(
        team, 0 <= data.nanoseconds <= 1e12, "data->nanoseconds must be between 0 and 1e12, not %g",
        data.nanoseconds,
    ):
        callback.function, callback.user = data.distance, data.user
        callback.n_points, callback.n_candidates = data.n_points, data.n_sites or data.n_points
        callback.same_points, callback.symmetric = data.n_sites == 0, data.symmetric != 0
        source[0] = callback_source(team, callback, data.nanoseconds or UNKNOWN_NANOSECONDS)


cdef bint read_data(Team* team, const c.cymedoids_data* given, Source* source) noexcept nogil:
    cdef c.cymedoids_data data
    if not read_struct(team, "data", given, &data, sizeof(data), FIRST_DATA_SIZE):
        return False
    require(
        team, data.candidates == NULL or data.kind == c.CYMEDOIDS_FEATURES,
        "data->candidates is for features; other data already holds its candidates",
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
            team, False, "data->kind is %d, which is not one such as CYMEDOIDS_FEATURES", data.kind
        )
    if team.status:
        return False
    source.weights = data.weights
    return data.weights == NULL or check_weights(
        team, "data->weights", view(data.weights, source.n_points)
    )
