# Between the header's options and result, whose numbers and layout never change, and the core's.

cdef enum:
    N_STARTS = 5

# In the header's order.
cdef Method[<int>N_METHODS] CORE_METHODS = [AUTO_METHOD, PAM, SWAP, ALTERNATE, SAMPLE, EXACT]
cdef Start[<int>N_STARTS] CORE_STARTS = [AUTO_START, BUILD, DISTSUM, PLUS_PLUS, RANDOM]


cdef intp gather_medoids(
    Team* team, const c.cymedoids_options* given, const Source* source, intp k, intp* medoids
) noexcept nogil:
    """Write the fixed medoids, then the other initial ones. Returns how many there are."""
    cdef intp p, count = given.n_fixed
    if not (
        check_integer(team, "options->n_fixed", given.n_fixed, 0, k)
        and check_integer(team, "options->n_initial", given.n_initial, 0, k)
        and check_candidates(team, "options->fixed", given.fixed, given.n_fixed, source)
        and check_candidates(team, "options->initial", given.initial, given.n_initial, source)
        and given.n_fixed + given.n_initial > 0
    ):
        return 0
    cdef char* is_fixed = <char*>allocate_zeros(team, source.n_candidates, 1)
    cdef intp* gathered = <intp*>allocate(team, 2 * k, sizeof(intp))  # `medoids` may be an input
    if team.status:
        return 0
    for p in range(given.n_fixed):
        gathered[p], is_fixed[given.fixed[p]] = given.fixed[p], True
    for p in range(given.n_initial):
        gathered[count] = given.initial[p]
        count += not is_fixed[given.initial[p]]
    if require(
        team, count <= k,
        "%s and options->fixed together have %zd indices, but n_clusters is %zd",
        "options->initial", count, k,
    ):
        memcpy(medoids, gathered, count * sizeof(intp))
    return count


cdef void restrict_candidates(
    Team* team, const c.cymedoids_options* given, const Options* options, const intp* medoids,
    Source* source,
) noexcept nogil:
    cdef bint has_gaps = source.kind == FEATURES and source.metric.kernel == GOWER
    cdef bint listed = given.candidates != NULL or given.n_candidates != 0
    cdef intp p
    if not (listed or (has_gaps and options.method != PAM)):
        return
    cdef uint8_t* eligible = <uint8_t*>allocate_zeros(team, source.n_candidates, 1)
    if not (
        check_integer(team, "options->n_candidates", given.n_candidates, 0)
        and check_candidates(
            team, "options->candidates", given.candidates, given.n_candidates, source
        )
    ):
        return
    if not listed:
        mark_full_rows(team, source, options.n_clusters, eligible)
    for p in range(given.n_candidates):
        eligible[given.candidates[p]] = True
    for p in range(options.n_given):
        require(
            team, eligible[medoids[p]] or p < options.n_fixed or not listed,
            "%s has the index %zd, which is not among the candidates", "options->initial",
            medoids[p],
        )
        eligible[medoids[p]] = True
    source.eligible = eligible
    p = count_eligible(source)
    if p == source.n_candidates:
        source.eligible = NULL
    require(
        team, options.n_clusters <= p, "%s is %zd, but there are only %zd candidates",
        "n_clusters", options.n_clusters, p,
    )


cdef bint read_options(
    Team* team, const c.cymedoids_options* pointer, Source* source, intp k,
    Options* options, intp* medoids,
) noexcept nogil:
    cdef c.cymedoids_options given = c.cymedoids_new_options()
    if pointer != NULL:
        read_struct(team, "options", pointer, &given, sizeof(given), FIRST_OPTIONS_SIZE)
    check_integer(team, "options->method", given.method, 0, N_METHODS - 1)
    check_integer(team, "options->init", given.init, 0, N_STARTS - 1)
    check_integer(team, "options->n_init", given.n_init, 0)
    check_integer(team, "options->max_iter", given.max_iter, c.CYMEDOIDS_NO_LIMIT)
    check_number(team, "options->max_gap", given.max_gap, 0, 1)
    require(
        team, given.max_gap == 0 or given.method == c.CYMEDOIDS_METHOD_EXACT,
        "%s needs CYMEDOIDS_METHOD_EXACT", "options->max_gap",
    )
    require(
        team, given.n_initial == 0 or given.init == c.CYMEDOIDS_INIT_AUTO,
        "%s is a start of its own, so leave options->init alone", "options->initial",
    )
    memset(options, 0, sizeof(Options))
    options.time_limit = INFINITY
    if given.time_limit != <int>c.CYMEDOIDS_NO_LIMIT:
        check_number(team, "options->time_limit", given.time_limit, 0, INFINITY)
        options.time_limit = min(given.time_limit, DBL_MAX)  # still lifts EXACT's default budget
    if team.status:
        return False
    options.method, options.start = CORE_METHODS[given.method], CORE_STARTS[given.init]
    options.n_clusters, options.n_fixed = k, given.n_fixed
    options.n_given = gather_medoids(team, &given, source, k, medoids)
    options.n_init, options.max_iter = given.n_init, given.max_iter
    options.max_gap, options.seed = given.max_gap, given.seed
    if not team.status:
        restrict_candidates(team, &given, options, medoids, source)
    return not team.status


cdef void write_result(const Clustering* found, c.cymedoids_result* out) noexcept nogil:
    cdef c.cymedoids_result result = c.cymedoids_new_result()
    cdef double gap = found.loss - found.lower_bound
    result.size, result.loss, result.lower_bound = out.size, found.loss, found.lower_bound
    result.gap = 0 if gap <= 0 else gap / found.loss
    while CORE_METHODS[result.method] != found.method:
        result.method += 1
    result.converged, result.n_iter, result.n_swaps = found.converged, found.n_iter, found.n_swaps
    memcpy(out, &result, min(out.size, sizeof(result)))
