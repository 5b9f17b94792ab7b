"""Further runs for a plan that pays a cost so large that it stands for a forbidden pair."""

from libc.math cimport INFINITY
from libc.stdint cimport uint64_t

from cymedoids._core.runtime.ordering cimport tie_width
from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.rng cimport random_bits
from cymedoids._core.runtime.team cimport OUT_OF_TIME, release, set_time_limit
from cymedoids._core.solvers.clustering cimport ALTERNATE, PAM
from cymedoids._core.solvers.cover.mending cimport Gap, find_gap, soften, stress_unserved
from cymedoids._core.solvers.cover.search cimport mend
from cymedoids._core.solvers.runs cimport open_trial, run_once, take_result
from cymedoids._core.source.base cimport CONDENSED, MATRIX

cdef intp MOST_SOFT_STEPS = 24
cdef intp MOST_FAILED_MENDINGS = 2  # each takes all the work of a cover


cdef bint may_hide_forbidden_pairs(const Source* source, const Options* options) noexcept nogil:
    """The classic methods keep to their definitions, unless a pair is plainly forbidden."""
    if options.max_iter == 0 or options.free_k or options.outlier_distance > 0:
        return False
    return source.highest_finite > 0 or (
        source.kind in (MATRIX, CONDENSED) and options.method not in (PAM, ALTERNATE)
    )


cdef bint resume(Team* team, Clustering* result) noexcept nogil:
    """Returns whether there is time left."""
    if team.status != OUT_OF_TIME:
        return True
    set_time_limit(team, INFINITY)
    result.converged = False
    return False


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
