"""Runs of a solver from one start after another, within the time limit, and the best of them."""

from libc.math cimport INFINITY

from cymedoids._core.runtime.ordering cimport tie_width
from cymedoids._core.runtime.team cimport OUT_OF_TIME, set_time_limit
from cymedoids._core.runtime.views cimport address, copy, new_indices, view
from cymedoids._core.solvers.clustering cimport ALTERNATE, AUTO_START, SAMPLE, Start
from cymedoids._core.solvers.facilities cimport label_points
from cymedoids._core.solvers.methods cimport Solver, solver_for, start_of_run
from cymedoids._core.solvers.sample.plan cimport is_too_small_to_sample
from cymedoids._core.solvers.starts cimport choose_start
from cymedoids._core.source.callables cimport remember_pairs
from cymedoids._core.source.matrix cimport is_kept_unasked, keep_if_expensive, seconds_to_keep

cdef double COST_MARGIN = 4  # how much dearer than its nominal cost a distance may turn out


cdef bint run_once(
    Team* team, Source* source, const Options* options, intp run, uint64_t* seed,
    Clustering* result,
) noexcept nogil:
    """Fill in a whole result from one start. Returns whether there is time for another."""
    cdef const Solver* solver = solver_for(options.method)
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
    if solver_for(options.method).reads_all_pairs and options.max_iter != 0:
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
