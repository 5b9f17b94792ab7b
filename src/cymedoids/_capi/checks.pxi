# Checks on what C callers pass, to the rules of `_validation.py`: the core assumes valid input.
# Each records a failure on the team and returns whether the call may go on.

cdef intp MAX_ROWS = _validation.MAX_ROWS
cdef double MAX_WEIGHT = _validation.MAX_WEIGHT


cdef bint require(
    Team* team, bint holds, const char* form, const char* name, intp x=0, intp y=0, intp z=0
) noexcept nogil:
    """The form takes the name, then up to three integers."""
    cdef char* message = NULL if holds else fail(team, BAD_INPUT)
    if message != NULL:
        snprintf(message, MESSAGE_SIZE, form, name, x, y, z)
    return not team.status


cdef bint check_pointer(Team* team, const char* name, const void* pointer) noexcept nogil:
    return require(team, pointer != NULL, "%s is NULL", name)


cdef bint check_integer(
    Team* team, const char* name, intp value, intp low, intp high=PY_SSIZE_T_MAX
) noexcept nogil:
    require(team, value >= low, "%s must be at least %zd, not %zd", name, low, value)
    return require(team, value <= high, "%s must be at most %zd, not %zd", name, high, value)


cdef bint check_number(
    Team* team, const char* name, double value, double low, double high
) noexcept nogil:
    cdef char* message = NULL if low <= value <= high else fail(team, BAD_INPUT)
    if message != NULL:
        snprintf(
            message, MESSAGE_SIZE, "%s must be between %g and %g, not %g", name, low, high, value
        )
    return not team.status


cdef bint read_struct(
    Team* team, const char* name, const void* given, void* out, size_t size, size_t first_size
) noexcept nogil:
    """Copy a struct from any release's header. Fields that an older one lacks are zero."""
    if not check_pointer(team, name, given):
        return False
    cdef size_t given_size = (<const size_t*>given)[0], place
    if not require(
        team, first_size <= given_size <= <size_t>LARGEST_STRUCT,
        "%s->size is %zd; make the struct with its function from cymedoids.h", name, given_size,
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


cdef bint check_indices(
    Team* team, const char* name, const intp* indices, intp count, intp bound
) noexcept nogil:
    cdef intp p
    if count and not check_pointer(team, name, indices):
        return False
    for p in range(count):
        if not 0 <= indices[p] < bound:
            return require(
                team, False, "%s[%zd] is %zd, which is outside 0 to %zd", name,
                p, indices[p], bound - 1,
            )
    return not team.status


cdef bint check_candidates(
    Team* team, const char* name, const intp* indices, intp count, const Source* source
) noexcept nogil:
    """Indices of different candidates."""
    cdef intp p
    if not check_indices(team, name, indices, count, source.n_candidates):
        return False
    cdef intp* ordered = <intp*>allocate(team, count, sizeof(intp))
    if count and not team.status:
        memcpy(ordered, indices, count * sizeof(intp))
        sort_indices(view(ordered, count))
        for p in range(1, count):
            require(
                team, ordered[p] != ordered[p - 1], "%s has the index %zd more than once", name,
                ordered[p],
            )
    return not team.status


cdef bint check_n_clusters(Team* team, intp n_clusters, const Source* source) noexcept nogil:
    check_integer(team, "n_clusters", n_clusters, 1)
    return require(
        team, n_clusters <= source.n_candidates, "%s is %zd, but there are only %zd candidates",
        "n_clusters", n_clusters, source.n_candidates,
    )


cdef bint check_weights(Team* team, const double* weights, intp count) noexcept nogil:
    cdef double heaviest = 0
    cdef char[48] name
    cdef intp p
    for p in range(count):
        if not 0 <= weights[p] <= MAX_WEIGHT:
            snprintf(name, sizeof(name), "data->weights[%zd]", p)
            return check_number(team, name, weights[p], 0, MAX_WEIGHT)
        heaviest = max(heaviest, weights[p])
    return require(
        team, heaviest > 0, "%s are all zero; at least one must be positive", "data->weights"
    )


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
