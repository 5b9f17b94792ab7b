"""The one way into the solvers, for Python and for C."""

from libc.math cimport INFINITY, NAN
from libc.stdint cimport int64_t

from cymedoids._core.checks cimport require
from cymedoids._core.own_distances cimport own_distances
from cymedoids._core.runtime.call cimport Call
from cymedoids._core.runtime.platform cimport intp, seconds
from cymedoids._core.runtime.team cimport memory_mark, release_since, report, set_time_limit
from cymedoids._core.runtime.views cimport address, copy, new_doubles, new_indices, view
from cymedoids._core.simd.table cimport largest_distance
from cymedoids._core.solvers.clustering cimport (
    AUTO_METHOD,
    AUTO_START,
    BUILD,
    DISTSUM,
    EXACT,
    N_METHODS,
    PLUS_PLUS,
    RANDOM,
    SWAP,
    Method,
)
from cymedoids._core.solvers.cover.mending cimport require_allowed_plan
from cymedoids._core.solvers.facilities cimport label_points
from cymedoids._core.solvers.huge_costs cimport avoid_huge_costs, may_hide_forbidden_pairs
from cymedoids._core.solvers.methods cimport Solver, choose_method, count_runs, solver_for
from cymedoids._core.solvers.numbering cimport number_like
from cymedoids._core.solvers.outliers cimport mark_outliers
from cymedoids._core.solvers.runs cimport take_best_run
from cymedoids._core.source.base cimport MATRIX, reads_across, set_ceiling
from cymedoids._core.source.bit_rows cimport keep_as_words
from cymedoids._core.source.forbidden cimport failed_at_infinity, price_infinity
from cymedoids._core.source.handle cimport Distances
from cymedoids._core.source.matrix cimport check_distances
from cymedoids._core.source.symmetry cimport find_symmetry

METHODS = {solver_for(<Method>number).name.decode(): number for number in range(<int>N_METHODS)}
STARTS = {
    "auto": AUTO_START,
    "build": BUILD,
    "distsum": DISTSUM,
    "k-medoids++": PLUS_PLUS,
    "random": RANDOM,
}


cdef bint check_terms(Team* team, const Source* source, const Options* options) noexcept nogil:
    """Of the opening costs and the outliers' distance, for Python and for C."""
    cdef const double[::1] costs = view(source.opening_costs, source.n_candidates)
    cdef intp j
    for j in range(costs.shape[0]):
        require(
            team, 0 <= costs[j] <= largest_distance(False),
            "the opening cost of candidate %zd is %g, but it must be finite and not negative",
            j, costs[j],
        )
    require(
        team, costs.shape[0] == 0 or options.method in (AUTO_METHOD, SWAP, EXACT),
        "opening_cost needs the method 'swap' or 'exact', not '%s'",
        solver_for(options.method).name,
    )
    return require(
        team, 0 <= options.outlier_distance < INFINITY,
        "outlier_distance must be positive and finite, not %g", options.outlier_distance,
    )


cdef void solve_finite(
    Team* team, const Source* given_source, const Options* given_options, const intp[::1] given,
    Clustering* result, double* costs,
) noexcept nogil:
    cdef int64_t mark = memory_mark(team)
    cdef Source source = given_source[0]
    cdef Options options = given_options[0]
    cdef intp k = options.n_clusters
    cdef intp[::1] medoids = view(result.medoids, k)
    cdef bint named = options.method != AUTO_METHOD
    if not check_terms(team, &source, &options):
        return
    copy(medoids, given)
    if source.kind == MATRIX and source.same_points and reads_across(&source):
        find_symmetry(team, &source)  # its columns are then read as rows, which is much faster
    keep_as_words(team, &source)
    if options.outlier_distance > 0:
        set_ceiling(&source, min(options.outlier_distance, source.ceiling or INFINITY))
    if options.time_limit < INFINITY:
        set_time_limit(team, options.time_limit)
    result.n_medoids, options.method = k, choose_method(&source, &options)
    options.n_init = options.n_init or count_runs(&source, &options, named)
    result.costs, result.has_costs = costs, False
    result.method, result.lower_bound = given_options.method if named else options.method, NAN

    cdef const Solver* solver = solver_for(options.method)
    cdef bint in_time = take_best_run(team, &source, &options, named, result), relabel = False
    if in_time and not team.status and may_hide_forbidden_pairs(given_source, &options):
        in_time = avoid_huge_costs(team, &source, &options, result)
        result.has_costs = False
    if solver.prove != NULL:
        result.lower_bound, result.converged, result.n_iter = 0, False, 0
        if options.max_iter != 0 and in_time and not team.status:
            solver.prove(team, &source, &options, result)
            relabel = True
    if options.time_limit < INFINITY:
        set_time_limit(team, INFINITY)
    medoids = medoids[:result.n_medoids]
    if options.n_given > options.n_fixed and not (solver.keeps_numbers and options.n_init == 1):
        relabel |= number_like(team, &source, given[:result.n_medoids], medoids)
    if relabel and not team.status:
        label_points(team, &source, result)
    check_distances(team, &source)
    cdef Source uncapped = given_source[0]
    uncapped.checked |= source.checked or source.highest_finite > 0  # infinity makes an outlier
    if options.outlier_distance > 0:
        mark_outliers(team, &uncapped, options.outlier_distance, result, costs)
    elif costs != NULL and (relabel or not result.has_costs) and not team.status:
        own_distances(
            team, &source, medoids, view(result.labels, source.n_points),
            view(costs, source.n_points),
        )
    release_since(team, mark)


cdef void solve(
    Team* team, const Source* given_source, const Options* given_options, Clustering* result,
    double* costs=NULL,
) noexcept nogil:
    """Cluster a source under valid options. `result.medoids` begins with the given medoids.

    `costs` gets each point's distance to its medoid, while any stored distances are still at hand.
    """
    cdef int64_t mark = memory_mark(team)
    cdef Source source = given_source[0]
    cdef Options options = given_options[0]
    cdef intp[::1] given = new_indices(team, options.n_given)
    cdef double started = seconds()
    if team.status:
        return
    copy(given, view(result.medoids, options.n_given))
    solve_finite(team, &source, &options, given, result, costs)
    if failed_at_infinity(team, &source):
        price_infinity(&source)
        options.time_limit -= seconds() - started
        if costs == NULL:
            costs = address(new_doubles(team, source.n_points))
        solve_finite(team, &source, &options, given, result, costs)
        require_allowed_plan(team, &source, result, view(costs, source.n_points))
    report(team, "done", 1, 1, result.loss)
    release_since(team, mark)


def cluster(
    Call call, Distances distances, Options options, intp[::1] medoids, intp[::1] labels,
    double[::1] costs=None,
):
    """Fill in `medoids`, `labels` and any `costs`, and return the other fields of the result."""
    cdef Clustering result
    cdef double* wanted = NULL if costs is None else &costs[0]
    result.medoids, result.labels, result.loss = &medoids[0], &labels[0], NAN
    with call, nogil:
        solve(&call.team, &distances.source, &options, &result, wanted)
    return {
        "n_medoids": result.n_medoids,
        "loss": result.loss,
        "lower_bound": None if result.lower_bound != result.lower_bound else result.lower_bound,
        "method": solver_for(result.method).name.decode(),
        "n_iter": result.n_iter,
        "n_swaps": result.n_swaps,
        "converged": result.converged,
    }
