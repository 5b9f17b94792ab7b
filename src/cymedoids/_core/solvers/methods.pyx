"""The table of solvers, and what "auto" means for the method, the start and the restarts."""

from libc.math cimport sqrt

from cymedoids._core.solvers.alternate cimport alternate
from cymedoids._core.solvers.clustering cimport (
    ALTERNATE,
    AUTO_METHOD,
    AUTO_START,
    BUILD,
    EXACT,
    N_METHODS,
    PAM,
    PLUS_PLUS,
    RANDOM,
    SAMPLE,
    SWAP,
)
from cymedoids._core.solvers.exact.search cimport exact_search
from cymedoids._core.solvers.facilities cimport swap_with_any_costs
from cymedoids._core.solvers.sample.plan cimport (
    affordable_runs,
    is_too_small_to_sample,
    swap_is_affordable,
)
from cymedoids._core.solvers.sample.search cimport sample_search
from cymedoids._core.solvers.swap.search cimport swap_search
from cymedoids._core.source.handle cimport Distances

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

# The nominal cost of a run, measured on tables of 50 to 1,000 rows, and what further ones may take.
cdef double RUN_NANOSECONDS = 30e3
cdef double MEDOID_NANOSECONDS = 10e3
cdef double PAIR_NANOSECONDS = 0.6
cdef double RESTART_NANOSECONDS = 7e6
cdef double SMALL_JOB_PAIRS = 1e6  # a job with twice as many rows has one run
cdef double MOST_FURTHER_RUNS = 29


cdef const Solver* solver_for(Method method) noexcept nogil:
    return &SOLVERS[<int>method]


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
    cdef const Solver* solver = solver_for(options.method)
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
    if not (by_chance and has_choice and solver_for(options.method).restarts_if_small):
        return 1
    cdef double pairs = <double>source.n_points * source.n_candidates
    cdef double one_run = RUN_NANOSECONDS + MEDOID_NANOSECONDS * k + PAIR_NANOSECONDS * pairs
    # The budget fades out, so that no job takes much longer than a slightly larger one.
    cdef double share = min(1.0, max(0.0, 2 - sqrt(pairs / SMALL_JOB_PAIRS)))
    return 1 + <intp>min(MOST_FURTHER_RUNS, share * RESTART_NANOSECONDS / one_run)


def automatic_runs(Distances distances, intp n_clusters):
    """How many runs the swap search makes by default."""
    cdef Options options
    options.method, options.start, options.max_iter = SWAP, AUTO_START, -1
    options.n_clusters, options.n_given, options.n_fixed = n_clusters, 0, 0
    return count_runs(&distances.source, &options, True)
