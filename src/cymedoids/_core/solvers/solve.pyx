"""The one way into the solvers, for Python and for C: starts, restarts and the time limit."""

from libc.math cimport INFINITY, NAN, sqrt
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy

from cymedoids._core.assignment cimport assign
from cymedoids._core.runtime.call cimport Call
from cymedoids._core.runtime.ordering cimport tie_width
from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport (
    OUT_OF_TIME,
    allocate,
    memory_mark,
    release_since,
    report,
    set_time_limit,
)
from cymedoids._core.runtime.views cimport view
from cymedoids._core.simd.table cimport listing
from cymedoids._core.solvers.alternate cimport alternate
from cymedoids._core.solvers.clustering cimport (
    ALTERNATE,
    AUTO_METHOD,
    AUTO_START,
    BUILD,
    DISTSUM,
    EXACT,
    PAM,
    PLUS_PLUS,
    RANDOM,
    SAMPLE,
    SWAP,
    Start,
)
from cymedoids._core.solvers.exact.search cimport exact_search
from cymedoids._core.solvers.numbering cimport number_like
from cymedoids._core.solvers.sample.plan cimport is_too_small_to_sample, swap_is_affordable
from cymedoids._core.solvers.sample.search cimport sample_search
from cymedoids._core.solvers.starts cimport choose_start
from cymedoids._core.solvers.swap.search cimport swap_search
from cymedoids._core.source.base cimport MATRIX, reads_across
from cymedoids._core.source.callables cimport remember_pairs
from cymedoids._core.source.handle cimport Distances
from cymedoids._core.source.matrix cimport (
    check_distances,
    is_kept_unasked,
    keep_if_expensive,
    seconds_to_keep,
)
from cymedoids._core.source.symmetry cimport find_symmetry

METHODS = {
    "auto": AUTO_METHOD,
    "pam": PAM,
    "swap": SWAP,
    "alternate": ALTERNATE,
    "sample": SAMPLE,
    "exact": EXACT,
}
STARTS = {
    "auto": AUTO_START,
    "build": BUILD,
    "distsum": DISTSUM,
    "k-medoids++": PLUS_PLUS,
    "random": RANDOM,
}
cdef dict METHOD_NAMES = {number: name for name, number in METHODS.items()}

# Nominal costs, measured on tables of 50 to 1,000 rows.
cdef double RUN_NANOSECONDS = 30e3
cdef double MEDOID_NANOSECONDS = 15e3
cdef double PAIR_NANOSECONDS = 0.2
cdef double RESTART_NANOSECONDS = 10e6
cdef double SMALL_JOB_PAIRS = 1e6  # a job with twice as many rows has one run
cdef double MOST_FURTHER_RUNS = 29


cdef Start start_of_run(const Options* options, intp run) noexcept nogil:
    """A start without chance is tried once; further runs start at random."""
    if options.start == RANDOM or options.start == PLUS_PLUS:
        return options.start
    if run == 0 and options.start != AUTO_START:
        return options.start
    if run == 0 and options.method == PAM:
        return BUILD
    return RANDOM if options.method == SWAP or options.method == SAMPLE else PLUS_PLUS


cdef bint run_once(
    Team* team, Source* source, const Options* options, intp run, uint64_t* seed,
    Clustering* result,
) noexcept nogil:
    """Fill in a whole result from one start. Returns whether there is time for another."""
    cdef intp k = options.n_clusters, n_given = options.n_given if run == 0 else options.n_fixed
    cdef bint in_time
    result.method, result.lower_bound = options.method, NAN
    result.n_iter, result.n_swaps, result.converged = 0, 0, False
    if options.method == SAMPLE:
        sample_search(team, source, options, start_of_run(options, run), n_given, seed, result)
    else:
        choose_start(
            team, source, start_of_run(options, run), view(result.medoids, k), n_given, seed
        )
    if options.method != SAMPLE and options.max_iter != 0 and not team.status:
        if options.method == ALTERNATE:
            alternate(team, source, options, result)
        else:
            swap_search(team, source, options, result)
    if options.max_iter == 0 and not team.status:  # time can run out in this, too
        result.loss = assign(
            team, source, listing(result.medoids, k), view(result.labels, source.n_points)
        )

    in_time = team.status != OUT_OF_TIME
    if not in_time:
        set_time_limit(team, INFINITY)
        result.converged = False
        result.loss = assign(
            team, source, listing(result.medoids, k), view(result.labels, source.n_points)
        )
    return in_time


cdef void copy_result(const Clustering* trial, Clustering* result, intp k, intp n) noexcept nogil:
    cdef intp* medoids = <intp*>memcpy(result.medoids, trial.medoids, k * sizeof(intp))
    cdef intp* labels = <intp*>memcpy(result.labels, trial.labels, n * sizeof(intp))
    result[0] = trial[0]
    result.medoids, result.labels = medoids, labels


cdef bint run_on_all_pairs(
    Team* team, Source* source, const Options* options, bint named, uint64_t* seed,
    Clustering* result,
) noexcept nogil:
    """The first run of a method that stores costly distances before it improves anything.

    Where that could use up the time limit, a method of few pairs runs first, to fall back on.
    A method that the caller `named` may take more memory than the default does.
    """
    cdef intp k = options.n_clusters
    cdef double seconds = seconds_to_keep(source)
    cdef Options quick = options[0]
    cdef uint64_t quick_seed = seed[0]
    cdef Clustering spare
    cdef bint in_time = True
    # A Python function, which is `serial`, may take any time.
    cdef bint has_spare = 0 < seconds and options.time_limit < (
        INFINITY if source.serial else 4 * seconds
    )
    if has_spare:
        spare.medoids = <intp*>allocate(team, k, sizeof(intp))
        spare.labels = <intp*>allocate(team, source.n_points, sizeof(intp))
        if spare.medoids == NULL or spare.labels == NULL:
            return False
        memcpy(spare.medoids, result.medoids, options.n_given * sizeof(intp))
        quick.method = ALTERNATE if is_too_small_to_sample(source, k) else SAMPLE
        quick.start, quick.max_iter = AUTO_START, -1
        in_time = run_once(team, source, &quick, 0, &quick_seed, &spare)
        result.loss = INFINITY
    remember_pairs(source, False)
    if in_time:
        if named or is_kept_unasked(source, k):
            keep_if_expensive(team, source)
        in_time = run_once(team, source, options, 0, seed, result)
    if has_spare and not in_time and not team.status and spare.loss < result.loss:
        copy_result(&spare, result, k, source.n_points)
        result.method, result.converged = options.method, False
    return in_time


cdef void prove(
    Team* team, Source* source, const Options* options, bint in_time, Clustering* result
) noexcept nogil:
    """Carry the swap search's result on to the optimum, as far as the limits allow."""
    result.method, result.lower_bound, result.converged, result.n_iter = EXACT, 0, False, 0
    if options.max_iter == 0 or not in_time or team.status:
        return
    exact_search(team, source, options, result)
    set_time_limit(team, INFINITY)
    if not team.status:
        assign(
            team, source, listing(result.medoids, options.n_clusters),
            view(result.labels, source.n_points),
        )


cdef intp count_runs(const Source* source, const Options* options) noexcept nogil:
    """What n_init="auto" means. It depends on sizes alone, not on the form of the input."""
    cdef double pairs = <double>source.n_points * source.n_candidates
    cdef double one_run = RUN_NANOSECONDS + MEDOID_NANOSECONDS * options.n_clusters
    cdef Start start = start_of_run(options, 0)
    if options.n_init:
        return options.n_init
    if start != RANDOM and start != PLUS_PLUS or options.n_given > options.n_fixed:
        return 1
    if options.method != SWAP or options.max_iter == 0:
        return 1
    if options.n_clusters == options.n_fixed or options.n_clusters == 1:
        return 1
    one_run += pairs * PAIR_NANOSECONDS  # the matrix of a costly metric has been stored
    # The budget fades out, so that no job takes much longer than a slightly larger one.
    cdef double share = min(1.0, max(0.0, 2 - sqrt(pairs / SMALL_JOB_PAIRS)))
    return 1 + <intp>min(MOST_FURTHER_RUNS, share * RESTART_NANOSECONDS / one_run)


cdef void solve(
    Team* team, const Source* given_source, const Options* given_options, Clustering* result
) noexcept nogil:
    """Cluster a source under valid options. `result.medoids` begins with the given medoids."""
    cdef int64_t mark = memory_mark(team)
    cdef Source source = given_source[0]
    cdef Options options = given_options[0]
    cdef uint64_t seed = options.seed
    cdef intp k = options.n_clusters, run = 1
    cdef Clustering trial
    cdef bint in_time
    cdef intp* given = <intp*>allocate(team, k, sizeof(intp))
    if given == NULL:
        return
    memcpy(given, result.medoids, options.n_given * sizeof(intp))
    if source.kind == MATRIX and source.same_points and reads_across(&source):
        find_symmetry(team, &source)  # its columns are then read as rows, which is much faster
    if options.time_limit < INFINITY:
        set_time_limit(team, options.time_limit)
    if options.method == EXACT:  # begins with a whole swap search; `max_iter` counts its nodes
        options.method, options.max_iter = SWAP, -1 if options.max_iter else 0
    if options.method == AUTO_METHOD:
        options.method = SWAP if swap_is_affordable(&source, k) else SAMPLE
    if options.method == SAMPLE and is_too_small_to_sample(&source, k):
        options.method = SWAP

    remember_pairs(&source, True)
    if options.method == ALTERNATE or options.method == SAMPLE or options.max_iter == 0:
        in_time = run_once(team, &source, &options, 0, &seed, result)
    else:
        in_time = run_on_all_pairs(
            team, &source, &options, given_options.method != AUTO_METHOD, &seed, result
        )
    options.n_init = count_runs(&source, &options)
    if options.n_init > 1:
        trial.medoids = <intp*>allocate(team, k, sizeof(intp))
        trial.labels = <intp*>allocate(team, source.n_points, sizeof(intp))
    while run < options.n_init and in_time and not team.status:
        memcpy(trial.medoids, result.medoids, options.n_fixed * sizeof(intp))
        in_time = run_once(team, &source, &options, run, &seed, &trial)
        if not team.status and trial.loss < result.loss - tie_width(result.loss):
            copy_result(&trial, result, k, source.n_points)
        run += 1
    if given_options.method == SAMPLE:
        result.method = SAMPLE  # even if the sample was everything
    if given_options.method == EXACT:
        prove(team, &source, given_options, in_time, result)

    if options.time_limit < INFINITY:
        set_time_limit(team, INFINITY)
    # One alternating run moves each medoid inside its cluster, so its numbers hold already.
    if options.n_given > options.n_fixed and (options.method != ALTERNATE or options.n_init > 1):
        if number_like(team, &source, given, options.n_given, result.medoids, k):
            assign(team, &source, listing(result.medoids, k), view(result.labels, source.n_points))
    check_distances(team, &source)
    report(team, "done", 1, 1, result.loss)
    release_since(team, mark)


def cluster(Call call, Distances distances, Options options, intp[::1] medoids, intp[::1] labels):
    """Fill in `medoids` and `labels`, and return the other fields of the result."""
    cdef Clustering result
    result.medoids, result.labels, result.loss = &medoids[0], &labels[0], NAN
    with call, nogil:
        solve(&call.team, &distances.source, &options, &result)
    return {
        "loss": result.loss,
        "lower_bound": None if result.lower_bound != result.lower_bound else result.lower_bound,
        "method": METHOD_NAMES[result.method],
        "n_iter": result.n_iter,
        "n_swaps": result.n_swaps,
        "converged": result.converged,
    }
