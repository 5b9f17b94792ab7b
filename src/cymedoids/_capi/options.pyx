"""Between the header's options and result, whose layouts only grow, and the core's."""

from libc.float cimport DBL_MAX
from libc.math cimport INFINITY
from libc.string cimport memcmp, memcpy, memset

from cymedoids._capi.arguments cimport (
    FIRST_OPTIONS_SIZE,
    check_at_least,
    check_list,
    has_size,
    read_struct,
)
from cymedoids._core.checks cimport admit_medoids, check_indices, gather_medoids, require
from cymedoids._core.runtime.views cimport flag, new_flags, view
from cymedoids._core.solvers.clustering cimport N_METHODS, N_STARTS, PAM, Method, Start
from cymedoids._core.source.base cimport count_eligible
from cymedoids._core.source.declarations cimport find_declaration
from cymedoids._core.source.gaps cimport mark_full_rows


cdef void restrict_candidates(
    Team* team, const c.cymedoids_options* given, bint has_gaps, const Options* options,
    const intp[::1] medoids, Source* source,
) noexcept nogil:
    cdef const intp[::1] named = view(given.candidates, given.n_candidates)
    cdef intp n_admitted = options.n_fixed, k = 1 if options.free_k else options.n_clusters, p
    if given.candidates == NULL and not (has_gaps and options.method != PAM):
        return
    cdef flag[::1] eligible = new_flags(team, source.n_candidates)
    if not check_indices(team, "candidates", named, source.n_candidates, True):
        return
    if given.candidates == NULL:
        mark_full_rows(team, source, k, eligible)
        n_admitted = options.n_given
    for p in range(named.shape[0]):
        eligible[named[p]] = True
    admit_medoids(team, eligible, medoids[: options.n_given], n_admitted, k)
    source.eligible = &eligible[0]
    if count_eligible(source) == source.n_candidates:
        source.eligible = NULL


cdef bint check_n_clusters(Team* team, intp k, const Source* source) noexcept nogil:
    return check_at_least(team, "n_clusters", k, 1) and require(
        team, k <= source.n_candidates, "n_clusters is %zd, but there are only %zd candidates",
        k, source.n_candidates,
    )


cdef bint check_options(Team* team, const c.cymedoids_options* given) noexcept nogil:
    require(team, 0 <= given.method < N_METHODS, "options->method cannot be %d", given.method)
    require(team, 0 <= given.init < N_STARTS, "options->init cannot be %d", given.init)
    check_at_least(team, "options->n_init", given.n_init, 0)
    check_at_least(team, "options->max_iter", given.max_iter, c.CYMEDOIDS_NO_LIMIT)
    check_list(team, "options->fixed", given.fixed, given.n_fixed)
    check_list(team, "options->initial", given.initial, given.n_initial)
    check_list(team, "options->candidates", given.candidates, given.n_candidates)
    require(
        team, given.time_limit >= 0 or given.time_limit == <int>c.CYMEDOIDS_NO_LIMIT,
        "options->time_limit must be at least 0, not %g", given.time_limit,
    )
    require(
        team, 0 <= given.max_gap <= 1, "options->max_gap must be between 0 and 1, not %g",
        given.max_gap,
    )
    require(
        team, given.max_gap == 0 or given.method == c.CYMEDOIDS_METHOD_EXACT,
        "options->max_gap needs CYMEDOIDS_METHOD_EXACT",
    )
    require(
        team, given.max_size == 0 or given.max_sizes == NULL,
        "set options->max_size or options->max_sizes, not both",
    )
    require(
        team, given.demands == NULL or given.min_size or given.max_size or given.max_sizes != NULL,
        "options->demands needs min_size, max_size or max_sizes",
    )
    return require(
        team, given.n_initial == 0 or given.init == c.CYMEDOIDS_INIT_AUTO,
        "options->initial is a start of its own, so leave options->init alone",
    )


cdef bint check_cover_options(Team* team, c.cymedoids_options given) noexcept nogil:
    cdef c.cymedoids_options taken = c.cymedoids_new_options()
    taken.size, taken.time_limit, taken.seed = given.size, given.time_limit, given.seed
    taken.fixed, taken.n_fixed = given.fixed, given.n_fixed
    taken.candidates, taken.n_candidates = given.candidates, given.n_candidates
    return require(
        team, memcmp(&taken, &given, sizeof(given)) == 0,
        "of the options, cover takes only fixed, candidates, time_limit and seed",
    )


cdef bint names_candidates(const c.cymedoids_options* given) noexcept nogil:
    cdef c.cymedoids_options blank
    return has_size(given, <char*>(&blank.n_candidates + 1) - <char*>&blank) and (
        given.candidates != NULL
    )


cdef bint read_options(
    Team* team, const c.cymedoids_options* pointer, const c.cymedoids_data* data, Source* source,
    intp k, Options* options, Limits* limits, intp* room, bint covers,
) noexcept nogil:
    cdef c.cymedoids_options given = c.cymedoids_new_options()
    if pointer != NULL:
        read_struct(team, "options", pointer, &given, sizeof(given), FIRST_OPTIONS_SIZE)
    if not check_options(team, &given) or (covers and not check_cover_options(team, given)):
        return False
    memset(options, 0, sizeof(Options))
    options.free_k = k == 0 and (covers or given.opening_costs != NULL)
    if not (options.free_k or check_n_clusters(team, k, source)):
        return False
    cdef intp[::1] medoids = view(room, k or source.n_candidates)
    source.opening_costs, options.outlier_distance = given.opening_costs, given.outlier_distance
    limits[0] = Limits(given.min_size, given.max_size or INFINITY, given.max_sizes, given.demands)
    # Even an infinite limit lifts the exact method's default budget.
    options.time_limit = INFINITY if given.time_limit < 0 else min(given.time_limit, DBL_MAX)
    options.method, options.start = <Method>given.method, <Start>given.init
    options.n_clusters, options.n_fixed = medoids.shape[0], given.n_fixed
    options.n_given = gather_medoids(
        team, view(given.fixed, given.n_fixed), view(given.initial, given.n_initial),
        source.n_candidates, medoids,
    )
    options.n_init, options.max_iter = given.n_init, given.max_iter
    options.max_gap, options.seed = given.max_gap, given.seed
    cdef bint has_gaps = data.kind == c.CYMEDOIDS_FEATURES and find_declaration(data.metric).gaps
    if not team.status:
        restrict_candidates(team, &given, has_gaps, options, medoids, source)
    return not team.status


cdef void write_result(const Clustering* found, c.cymedoids_result* out) noexcept nogil:
    cdef c.cymedoids_result result = c.cymedoids_new_result()
    cdef double gap = found.loss - found.lower_bound
    result.size, result.loss, result.lower_bound = out.size, found.loss, found.lower_bound
    result.gap = 0 if gap <= 0 else gap / found.loss
    result.method = found.method
    result.converged, result.n_iter, result.n_swaps = found.converged, found.n_iter, found.n_swaps
    result.n_clusters = found.n_medoids
    memcpy(out, &result, min(out.size, sizeof(result)))
