"""Iterated local search: move a few neighbouring medoids, descend, and undo that if it did harm.

A local optimum is poor in many small regions at once, so a fresh start trades one set of faults for
another, whereas these trials mend them one by one. The constants were chosen on TSPLIB's drilling
problems, whose regular grids have very many local optima.
"""

from libc.math cimport INFINITY, log, pow, sqrt
from libc.stdint cimport int64_t

from cymedoids._core.runtime.ordering cimport Ranked, sort_ranked
from cymedoids._core.runtime.rng cimport random_below, random_fraction
from cymedoids._core.runtime.team cimport allocate, memory_mark, release, release_since, stopped
from cymedoids._core.runtime.views cimport address, copy, flag, new_indices, view
from cymedoids._core.simd.table cimport Picks
from cymedoids._core.solvers.swap.lists cimport List, Lists, sampled_density
from cymedoids._core.solvers.swap.solution cimport NOT_LISTED, Solution, open_solution
from cymedoids._core.solvers.swap.state cimport (
    FEWEST_MEDOIDS,
    SwapState,
    is_usable,
    load_state,
    open_state,
)
from cymedoids._core.solvers.swap.trials cimport (
    Trials,
    descend,
    keep,
    members_of_slot,
    move,
    open_trials,
    undo,
)
from cymedoids._core.source.base cimport all_points

cdef enum:
    CANDIDATES_PER_MEDOID = 8  # that get a list; with more, the trials are slower but no better
    FEW_CANDIDATES = 300
    STAGES = 4                 # each draws its own candidates
    MOST_MOVES = 14            # in one trial
    DRAWS = 4                  # of medoids, from which the most doubtful or spare is taken
    FEW_MEDOIDS = 100          # with more, accepted harm would add up over too many regions

cdef double SHARE_BY_LOT = 0.2      # of the candidates; the others are the most promising
cdef double SHARE_FROM_AFAR = 0.4   # of the trials
cdef double FIRST_HARM = 0.04       # the mean that is accepted, as a share of a cluster's loss
cdef double COOLING_SHARE = 0.6     # of the work, over which that falls to nothing
cdef double ALLOWANCE_FACTOR = 4    # harmful moves widen the lists more than a search does
cdef double WORK_PER_DISTANCE = 0.5

cdef struct Perturbation:
    intp* best  # medoids
    double least_loss
    const double* promise
    uint64_t* seed
    double work
    double done


cdef void choose_candidates(
    Team* team, Solution* solution, const double[::1] promise, uint64_t* seed
) noexcept nogil:
    """Bar the others from getting a list."""
    cdef intp wanted = max(CANDIDATES_PER_MEDOID * solution.k, <intp>FEW_CANDIDATES)
    cdef intp n_best = <intp>(wanted * (1 - SHARE_BY_LOT)), count = 0, j, p
    cdef flag[::1] barred = view(solution.barred, promise.shape[0])
    cdef Ranked* ranked = <Ranked*>allocate(team, promise.shape[0], sizeof(Ranked))
    if team.status:
        return
    for j in range(promise.shape[0]):
        if promise[j] == -INFINITY and not barred[j]:
            barred[j] = NOT_LISTED
        ranked[count] = Ranked(-promise[j], j)
        count += not barred[j]
    sort_ranked(ranked, count)
    for p in range(n_best, count):
        if random_below(seed, count - n_best) >= wanted - n_best:
            barred[ranked[p].index] = NOT_LISTED


cdef intp random_neighbour(const SwapState* state, intp slot, uint64_t* seed) noexcept nogil:
    """The slot of some point in this medoid's list, which may be the same slot."""
    cdef List near = state.lists.of[state.solution.medoids[slot]]
    if near.count == 0:
        return slot
    return state.solution.points[near.items[random_below(seed, near.count)].point].slot


cdef intp random_spare(const SwapState* state, uint64_t* seed) noexcept nogil:
    cdef intp spare = random_below(seed, state.solution.k), other, _
    for _ in range(DRAWS - 1):
        other = random_below(seed, state.solution.k)
        if state.removal_losses[other] < state.removal_losses[spare]:
            spare = other
    return spare


cdef intp random_doubtful(Perturbation* search, const Solution* solution) noexcept nogil:
    cdef intp doubtful = random_below(search.seed, solution.k), other, _
    for _ in range(DRAWS - 1):
        other = random_below(search.seed, solution.k)
        if search.promise[solution.medoids[other]] < search.promise[solution.medoids[doubtful]]:
            doubtful = other
    return doubtful


cdef void shake(Perturbation* search, Trials* trials) noexcept nogil:
    """Walk from cluster to cluster, and put a medoid on a random member of each.

    In half the trials that is the cluster's own medoid, and otherwise a neighbour's. Some trials
    also fetch spare ones from afar, since a region may have too few medoids or too many.
    """
    cdef const Solution* solution = &trials.state.solution
    cdef uint64_t* seed = search.seed
    cdef intp home = random_below(seed, solution.k), slot, step
    cdef intp n_moves = <intp>pow(MOST_MOVES + 1, random_fraction(seed))
    cdef bint own = random_below(seed, 2), from_afar = random_fraction(seed) < SHARE_FROM_AFAR
    cdef Picks members
    if not from_afar:
        home = random_doubtful(search, solution)
    for step in range(n_moves):
        members = members_of_slot(trials, home)
        slot = home if own else random_neighbour(trials.state, home, seed)
        if from_afar and (step == 0 or random_below(seed, 2)):
            slot = random_spare(trials.state, seed)
        if members.count and slot >= solution.n_fixed:
            move(trials, slot, members.listed[random_below(seed, members.count)])
        home = random_neighbour(trials.state, home, seed)
    if from_afar:
        descend(trials, True)


cdef double harm_accepted(Perturbation* search, const SwapState* state) noexcept nogil:
    """At random, as in simulated annealing. Even when it is 0, equal losses cross plateaus."""
    cdef double k = state.solution.k
    cdef double heat = max(0.0, 1 - search.done / (COOLING_SHARE * search.work))
    cdef double mean = heat * FIRST_HARM * state.loss / k * sqrt(min(1.0, FEW_MEDOIDS / k))
    return -mean * log(1 - random_fraction(search.seed))


cdef void run_stage(Perturbation* search, SwapState* state) noexcept nogil:
    """Trials on one loading of the lists. It leaves the medoids that were last kept."""
    cdef Lists* lists = &state.lists
    cdef intp[::1] medoids = view(state.solution.medoids, state.solution.k)
    cdef double start = search.done, end = min(start + search.work / STAGES, search.work)
    lists.density = sampled_density(state.team, lists, all_points(lists.source), lists.listed)
    load_state(state, False)
    lists.allowance *= ALLOWANCE_FACTOR
    cdef Trials trials = open_trials(state)
    if not is_usable(state):
        search.done = search.work
        return
    search.least_loss = min(search.least_loss, state.loss)
    while is_usable(state) and search.done < end and not stopped(state.team.caller):
        shake(search, &trials)
        descend(&trials, False)
        if is_usable(state) and state.loss <= trials.kept_loss + harm_accepted(search, state):
            keep(&trials)
            if state.loss < search.least_loss:
                search.least_loss = state.loss
                copy(view(search.best, medoids.shape[0]), medoids)
        else:
            undo(&trials)
        search.done = start + trials.work + WORK_PER_DISTANCE * state.n_measured
    copy(medoids, view(trials.kept, medoids.shape[0]))


cdef double perturb(
    Team* team, Source* source, intp[::1] best, intp n_fixed, const double[::1] promise,
    double work, uint64_t* seed,
) noexcept nogil:
    """Improve the medoids in `best` with about so much work, in list items. Returns the work done.

    `promise` ranks the candidates; one of minus infinity is never tried.
    """
    cdef Perturbation search = Perturbation(&best[0], INFINITY, &promise[0], seed, work, 0)
    cdef intp[::1] medoids = new_indices(team, best.shape[0])
    cdef int64_t mark = memory_mark(team)
    cdef Solution solution
    cdef SwapState state
    if not team.status:
        copy(medoids, best)
    while best.shape[0] >= FEWEST_MEDOIDS and search.done < work and not team.status:
        solution = open_solution(team, source, medoids, n_fixed)
        choose_candidates(team, &solution, promise, seed)
        state = open_state(team, source, solution)
        if not team.status:
            run_stage(&search, &state)
        release_since(team, mark)
    release(team, address(medoids))
    return search.done
