"""The one way into the solvers, for Python and for C: starts, restarts and the time limit."""

from libc.math cimport INFINITY, NAN, sqrt
from libc.stdint cimport int64_t, uint64_t

from cymedoids._core.assignment cimport find_nearest, settle_labels
from cymedoids._core.checks cimport require
from cymedoids._core.own_distances cimport own_distances
from cymedoids._core.runtime.call cimport Call
from cymedoids._core.runtime.ordering cimport tie_width
from cymedoids._core.runtime.platform cimport intp, seconds
from cymedoids._core.runtime.rng cimport random_bits
from cymedoids._core.runtime.team cimport (
    OUT_OF_TIME,
    memory_mark,
    release,
    release_since,
    report,
    set_time_limit,
)
from cymedoids._core.runtime.views cimport address, copy, new_doubles, new_indices, view
from cymedoids._core.simd.table cimport Picks, largest_distance, listing
from cymedoids._core.solvers.alternate cimport alternate
from cymedoids._core.solvers.clustering cimport (
    ALTERNATE,
    AUTO_METHOD,
    AUTO_START,
    BUILD,
    DISTSUM,
    EXACT,
    N_METHODS,
    OUTLIER,
    PAM,
    PLUS_PLUS,
    RANDOM,
    SAMPLE,
    SWAP,
    Method,
    Start,
)
from cymedoids._core.solvers.cover.mending cimport (
    Gap,
    find_gap,
    require_allowed_plan,
    soften,
    stress_unserved,
)
from cymedoids._core.solvers.cover.search cimport mend
from cymedoids._core.solvers.exact.search cimport exact_search
from cymedoids._core.solvers.facilities cimport label_points, swap_with_any_costs
from cymedoids._core.solvers.numbering cimport number_like
from cymedoids._core.solvers.sample.plan cimport (
    affordable_runs,
    is_too_small_to_sample,
    swap_is_affordable,
)
from cymedoids._core.solvers.sample.search cimport sample_search
from cymedoids._core.solvers.starts cimport choose_start
from cymedoids._core.solvers.swap.search cimport swap_search
from cymedoids._core.source.base cimport CONDENSED, MATRIX, all_points, reads_across, set_ceiling
from cymedoids._core.source.callables cimport remember_pairs
from cymedoids._core.source.forbidden cimport failed_at_infinity, price_infinity
from cymedoids._core.source.handle cimport Distances
from cymedoids._core.source.matrix cimport (
    check_distances,
    is_kept_unasked,
    keep_if_expensive,
    seconds_to_keep,
)
from cymedoids._core.source.symmetry cimport find_symmetry

# One run: completes the first `n_given` of `result.medoids` by `start`, and improves them. They
# must be valid at all times, since the time limit can end it anywhere.
ctypedef void (*Run)(
    Team* team, Source* source, const Options* options, Start start, intp n_given, uint64_t* seed,
    Clustering* result,
) noexcept nogil
ctypedef void (*Improve)(
    Team* team, Source* source, const Options* options, Clustering* result
) noexcept nogil

cdef struct Solver:
    const char* name
    Run run               # or NULL, for `choose_start` and then `improve`
    Improve improve
    Improve prove         # carries on from the best run, or NULL
    Start first_start     # what init="auto" means
    Start later_start
    bint reads_all_pairs  # so the matrix of a costly metric is worth storing
    bint restarts_if_small
    bint keeps_numbers    # a run moves each medoid inside its own cluster

cdef Solver[<int>N_METHODS] SOLVERS
SOLVERS[<int>AUTO_METHOD].name = "auto"
SOLVERS[<int>PAM] = Solver(
    "pam", NULL, swap_search, NULL, BUILD, PLUS_PLUS,
    reads_all_pairs=True, restarts_if_small=False, keeps_numbers=False,
)
SOLVERS[<int>SWAP] = Solver(
    "swap", NULL, swap_with_any_costs, NULL, RANDOM, RANDOM,
    reads_all_pairs=True, restarts_if_small=True, keeps_numbers=False,
)
SOLVERS[<int>ALTERNATE] = Solver(
    "alternate", NULL, alternate_afresh, NULL, PLUS_PLUS, PLUS_PLUS,
    reads_all_pairs=False, restarts_if_small=False, keeps_numbers=True,
)
SOLVERS[<int>SAMPLE] = Solver(
    "sample", sample_search, NULL, NULL, RANDOM, RANDOM,
    reads_all_pairs=False, restarts_if_small=False, keeps_numbers=False,
)
SOLVERS[<int>EXACT] = Solver(
    "exact", NULL, swap_to_the_end, exact_search, RANDOM, RANDOM,
    reads_all_pairs=True, restarts_if_small=False, keeps_numbers=False,
)

METHODS = {SOLVERS[number].name.decode(): number for number in range(<int>N_METHODS)}
STARTS = {
    "auto": AUTO_START,
    "build": BUILD,
    "distsum": DISTSUM,
    "k-medoids++": PLUS_PLUS,
    "random": RANDOM,
}

# The nominal cost of a run, measured on tables of 50 to 1,000 rows, and what further ones may take.
cdef double RUN_NANOSECONDS = 30e3
cdef double MEDOID_NANOSECONDS = 10e3
cdef double PAIR_NANOSECONDS = 0.6
cdef double RESTART_NANOSECONDS = 7e6
cdef double SMALL_JOB_PAIRS = 1e6  # a job with twice as many rows has one run
cdef double MOST_FURTHER_RUNS = 29
cdef double COST_MARGIN = 4  # how much dearer than its nominal cost a distance may turn out
cdef intp MOST_SOFT_STEPS = 24
cdef intp MOST_FAILED_MENDINGS = 2  # each takes all the work of a cover


cdef void alternate_afresh(
    Team* team, Source* source, const Options* options, Clustering* result
) noexcept nogil:
    alternate(team, source, options, result)


cdef void swap_to_the_end(
    Team* team, Source* source, const Options* options, Clustering* result
) noexcept nogil:
    """The exact method's first medoids. Its `max_iter` counts nodes, not these rounds."""
    cdef Options whole = options[0]
    whole.method, whole.max_iter = SWAP, -1
    swap_with_any_costs(team, source, &whole, result)


cdef Method choose_method(const Source* source, const Options* options) noexcept nogil:
    cdef Method method = options.method
    if method == AUTO_METHOD:
        method = SWAP
        if source.opening_costs == NULL and not swap_is_affordable(source, options.n_clusters):
            method = SAMPLE
    if method == SAMPLE and is_too_small_to_sample(source, options.n_clusters):
        return SWAP
    return method


cdef Start start_of_run(const Options* options, intp run) noexcept nogil:
    """A start without chance is tried once; further runs start at random."""
    cdef const Solver* solver = &SOLVERS[<int>options.method]
    if options.start == RANDOM or options.start == PLUS_PLUS:
        return options.start
    if run > 0:
        return solver.later_start
    return solver.first_start if options.start == AUTO_START else options.start


cdef intp count_runs(const Source* source, const Options* options, bint named) noexcept nogil:
    """What n_init="auto" means. It depends on sizes alone, not on the form of the input."""
    cdef intp k = options.n_clusters
    cdef Start start = start_of_run(options, 0)
    cdef bint by_chance = start in (RANDOM, PLUS_PLUS) and options.n_given == options.n_fixed
    cdef bint has_choice = options.max_iter != 0 and k > max(options.n_fixed, 1)
    if by_chance and has_choice and options.method == SAMPLE and not named:
        return affordable_runs(source, k)
    if not (by_chance and has_choice and SOLVERS[<int>options.method].restarts_if_small):
        return 1
    cdef double pairs = <double>source.n_points * source.n_candidates
    cdef double one_run = RUN_NANOSECONDS + MEDOID_NANOSECONDS * k + PAIR_NANOSECONDS * pairs
    # The budget fades out, so that no job takes much longer than a slightly larger one.
    cdef double share = min(1.0, max(0.0, 2 - sqrt(pairs / SMALL_JOB_PAIRS)))
    return 1 + <intp>min(MOST_FURTHER_RUNS, share * RESTART_NANOSECONDS / one_run)


cdef bint run_once(
    Team* team, Source* source, const Options* options, intp run, uint64_t* seed,
    Clustering* result,
) noexcept nogil:
    """Fill in a whole result from one start. Returns whether there is time for another."""
    cdef const Solver* solver = &SOLVERS[<int>options.method]
    cdef intp n_given = options.n_given if run == 0 else options.n_fixed
    cdef intp k = max(n_given, 1) if options.free_k else options.n_clusters
    cdef Start start = start_of_run(options, run)
    result.n_medoids, result.n_iter, result.n_swaps, result.converged = k, 0, 0, False
    result.has_costs = False
    if solver.run != NULL:
        solver.run(team, source, options, start, n_given, seed, result)
    else:
        choose_start(team, source, start, view(result.medoids, k), n_given, seed)
        if options.max_iter != 0 and not team.status:
            solver.improve(team, source, options, result)
    if options.max_iter == 0 and not team.status:  # time can run out in this, too
        result.loss = label_points(team, source, result)
    if team.status != OUT_OF_TIME:
        return True
    set_time_limit(team, INFINITY)
    result.converged, result.loss = False, label_points(team, source, result)
    return False


cdef Clustering open_trial(
    Team* team, const Source* source, intp k, const Clustering* like
) noexcept nogil:
    """Room for another result, which begins with the same medoids."""
    cdef Clustering trial = like[0]
    trial.costs = NULL
    trial.medoids = address(new_indices(team, k))
    trial.labels = address(new_indices(team, source.n_points))
    if not team.status:
        copy(view(trial.medoids, k), view(like.medoids, k))
    return trial


cdef void take_result(Clustering* result, Clustering trial, intp k, intp n) noexcept nogil:
    copy(view(result.medoids, k), view(trial.medoids, k))
    copy(view(result.labels, n), view(trial.labels, n))
    trial.medoids, trial.labels = result.medoids, result.labels
    result[0] = trial


cdef bint run_on_all_pairs(
    Team* team, Source* source, const Options* options, bint named, uint64_t* seed,
    Clustering* result,
) noexcept nogil:
    """The first run of a method that stores costly distances before it improves anything.

    Where that could use up the time limit, a method of few pairs runs first, to fall back on.
    A method that the caller `named` may take more memory than the default does.
    """
    cdef intp k = options.n_clusters
    cdef double storing = seconds_to_keep(source)
    cdef Options quick = options[0]
    cdef uint64_t quick_seed = seed[0]
    cdef Clustering fallback = result[0]
    cdef bint in_time = True
    fallback.loss = result.loss = INFINITY
    # A Python function, which is `serial`, may take any time.
    cdef double feared = INFINITY if source.serial else COST_MARGIN * storing
    if storing > 0 and options.time_limit < feared and source.opening_costs == NULL:
        fallback = open_trial(team, source, k, result)
        if fallback.medoids == NULL or fallback.labels == NULL:
            return False
        quick.method = ALTERNATE if is_too_small_to_sample(source, k) else SAMPLE
        quick.start, quick.max_iter = AUTO_START, -1
        in_time = run_once(team, source, &quick, 0, &quick_seed, &fallback)
    remember_pairs(source, False)
    if in_time:
        if named or is_kept_unasked(source, k):
            keep_if_expensive(team, source)
        in_time = run_once(team, source, options, 0, seed, result)
    if not in_time and not team.status and fallback.loss < result.loss:
        fallback.converged = False
        take_result(result, fallback, k, source.n_points)
    return in_time


cdef bint take_best_run(
    Team* team, Source* source, const Options* options, bint named, Clustering* result
) noexcept nogil:
    """Returns whether there is time left."""
    cdef intp k = options.n_clusters, run = 1
    cdef uint64_t seed = options.seed
    cdef Clustering trial
    cdef bint in_time
    remember_pairs(source, True)
    if SOLVERS[<int>options.method].reads_all_pairs and options.max_iter != 0:
        in_time = run_on_all_pairs(team, source, options, named, &seed, result)
    else:
        in_time = run_once(team, source, options, 0, &seed, result)
    if options.n_init > 1:
        trial = open_trial(team, source, k, result)
    while run < options.n_init and in_time and not team.status:
        in_time = run_once(team, source, options, run, &seed, &trial)
        if not team.status and trial.loss < result.loss - tie_width(result.loss):
            take_result(result, trial, k, source.n_points)
        run += 1
    return in_time


cdef bint avoid_huge_costs(
    Team* team, Source* source, const Options* options, Clustering* result
) noexcept nogil:
    """Further runs, for costs that stand for forbidden pairs. Returns whether there is time left.

    Such costs block most exchanges, so a run begins with them lowered, and gives ever more weight
    to the points that pay them. If some are left, a search for a cover mends the plan.
    """
    cdef Gap gap = find_gap(team, source, result)
    if gap.limit == INFINITY:
        return resume(team, result)
    cdef intp k = result.n_medoids, n_failures = 0, run = 0, step
    cdef Clustering trial = open_trial(team, source, k, result)
    cdef Options again = options[0]
    cdef Source softened
    cdef uint64_t seed = options.seed
    cdef bint in_time = True
    again.n_given = k
    while run < options.n_init and n_failures < MOST_FAILED_MENDINGS and not team.status:
        softened = soften(team, source, gap)
        for step in range(MOST_SOFT_STEPS):
            if team.status:
                break
            in_time = run_once(team, &softened, &again, 0 if step else run, &seed, &trial)
            if not (in_time and stress_unserved(team, source, gap, &trial, &softened)):
                break
        release(team, softened.weights)
        if not in_time:
            break
        n_failures += not mend(team, source, gap.limit, options.n_fixed, random_bits(&seed), &trial)
        in_time = run_once(team, source, &again, 0, &seed, &trial)
        if not team.status and trial.loss < result.loss - tie_width(result.loss):
            take_result(result, trial, k, source.n_points)
        run = run + 1 if in_time else options.n_init
    result.converged &= in_time
    return resume(team, result) and in_time


cdef bint resume(Team* team, Clustering* result) noexcept nogil:
    """Returns whether there is time left."""
    if team.status != OUT_OF_TIME:
        return True
    set_time_limit(team, INFINITY)
    result.converged = False
    return False


cdef bint may_hide_forbidden_pairs(const Source* source, const Options* options) noexcept nogil:
    """The classic methods keep to their definitions, unless a pair is plainly forbidden."""
    if options.max_iter == 0 or options.free_k or options.outlier_distance > 0:
        return False
    return source.highest_finite > 0 or (
        source.kind in (MATRIX, CONDENSED) and options.method not in (PAM, ALTERNATE)
    )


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
        SOLVERS[<int>options.method].name,
    )
    return require(
        team, 0 <= options.outlier_distance < INFINITY,
        "outlier_distance must be positive and finite, not %g", options.outlier_distance,
    )


cdef void mark_outliers(
    Team* team, const Source* source, double limit, Clustering* result, double* wanted
) noexcept nogil:
    """Label again without the ceiling, under which all far medoids tie."""
    cdef intp n = source.n_points, point
    cdef intp[::1] labels = view(result.labels, n)
    cdef double[::1] costs = new_doubles(team, n) if wanted == NULL else view(wanted, n)
    cdef Picks medoids = listing(result.medoids, result.n_medoids)
    find_nearest(team, source, all_points(source), medoids, labels, costs)
    if team.status:
        return
    settle_labels(source, medoids, labels, costs)
    for point in range(n):
        if costs[point] > limit:
            labels[point] = OUTLIER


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
    if options.outlier_distance > 0:
        set_ceiling(&source, min(options.outlier_distance, source.ceiling or INFINITY))
    if options.time_limit < INFINITY:
        set_time_limit(team, options.time_limit)
    result.n_medoids, options.method = k, choose_method(&source, &options)
    options.n_init = options.n_init or count_runs(&source, &options, named)
    result.costs, result.has_costs = costs, False
    result.method, result.lower_bound = given_options.method if named else options.method, NAN

    cdef const Solver* solver = &SOLVERS[<int>options.method]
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
        "method": SOLVERS[<int>result.method].name.decode(),
        "n_iter": result.n_iter,
        "n_swaps": result.n_swaps,
        "converged": result.converged,
    }
