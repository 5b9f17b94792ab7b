"""From a relaxation's fractional usage to better medoids: rounding, swapping and diving."""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t

from cymedoids._core.runtime.ordering cimport Ranked, sort_ranked
from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport allocate, memory_mark, release, release_since
from cymedoids._core.runtime.views cimport (
    address,
    copy,
    flag,
    new_doubles,
    new_flags,
    new_indices,
    view,
)
from cymedoids._core.solvers.exact.ascent cimport Pace, ascend, set_pace
from cymedoids._core.solvers.exact.lists cimport costs_of, points_of
from cymedoids._core.solvers.exact.relaxation cimport (
    CLOSED,
    OPEN,
    arrange,
    by_candidate,
    by_point,
    cutoff_for,
    free_candidates,
    inherit,
    is_decided,
    is_settled,
    largest_to_front,
    total,
)
from cymedoids._core.solvers.facilities cimport label_points, swap_with_any_costs
from cymedoids._core.solvers.swap.perturbation cimport perturb
from cymedoids._core.source.base cimport Source, all_points, picks_of, subset

cdef Pace DIVE_PACE = Pace(
    steps=25, patience=5, mix=0.2, first_factor=0.1, least_factor=0.1, least_progress=0
)
# How much of its gain a candidate may share with those chosen before it, in each attempt.
cdef double[3] MOST_SHARED = [0.3, 0.55, 0.8]
# Degrees of usage.
cdef double NEGLIGIBLE = 1e-3
cdef double WORTH_TRYING = 0.01
cdef double ALL_BUT_CHOSEN = 0.95
cdef double ENTRIES_PER_ITEM = 4  # a trial takes so many times as long over an item of its lists


cdef void load_trial(Incumbent* best, const intp[::1] medoids) noexcept nogil:
    """Copy medoids, which include the fixed ones, with those first."""
    cdef intp[::1] trial = view(best.trial.medoids, medoids.shape[0])
    cdef intp count = best.options.n_fixed, c
    copy(trial, view(best.medoids, count))
    best.trial.n_medoids = medoids.shape[0]
    for c in range(medoids.shape[0]):
        if not best.is_fixed[medoids[c]]:
            trial[count] = medoids[c]
            count += 1


cdef void swap_trial(Team* team, Incumbent* best, Source* source) noexcept nogil:
    best.trial.converged = False
    team.keep_progress = True
    swap_with_any_costs(team, source, &best.options, &best.trial)
    team.keep_progress = False
    # In list entries, as measured: the exchanges among a shortlist, and two screenings.
    best.work += 20.0 * source.n_points * (min(source.n_candidates, 500) + 20)
    best.work += 2.0 * source.n_points * source.n_candidates


cdef bint keep_if_better(Team* team, Incumbent* best) noexcept nogil:
    cdef intp k = best.trial.n_medoids
    if team.status or not best.trial.loss < best.loss:
        return False
    copy(view(best.medoids, k), view(best.trial.medoids, k))
    best.loss, best.n_medoids = best.trial.loss, k
    best.cutoff = cutoff_for(best, best.options.max_gap)
    return True


cdef void judge_trial(Team* team, Incumbent* best) noexcept nogil:
    """If the trial is the best so far, keep it, and then swap it to a local optimum."""
    best.trial.loss = label_points(team, best.source, &best.trial)
    best.work += 4.0 * best.source.n_points * (best.trial.n_medoids + 4)  # as measured
    if keep_if_better(team, best):
        swap_trial(team, best, best.source)
        keep_if_better(team, best)


cdef void swap_among(Team* team, Incumbent* best, const flag[::1] allowed) noexcept nogil:
    """Swap from the trial medoids among a few candidates, which include them."""
    cdef intp m = allowed.shape[0], count = 0, j, c
    cdef intp[::1] candidates = new_indices(team, m), positions = new_indices(team, m)
    cdef intp[::1] medoids = view(best.trial.medoids, best.options.n_clusters)
    if team.status:
        return
    for j in range(m):
        candidates[count], positions[j] = j, count
        count += allowed[j]
    cdef Source few = subset(
        team, best.source, all_points(best.source), picks_of(candidates[:count])
    )
    if team.status:
        return
    for c in range(best.trial.n_medoids):
        medoids[c] = positions[medoids[c]]
    swap_trial(team, best, &few)
    for c in range(best.trial.n_medoids):
        medoids[c] = candidates[medoids[c]]


cdef void round_usage(Relaxation* r) noexcept nogil:
    """Put the solution that is nearest to `usage` first in `order`. It may be empty."""
    cdef intp p
    if r.best.options.free_k:
        r.k = r.n_open
        for p in range(r.n_open, r.n_ordered):
            r.k += r.usage[r.order[p]] > 0.5
        r.k = min(max(r.k, 1), r.n_ordered)
    largest_to_front(free_candidates(r), by_candidate(r, r.usage), r.k - r.n_open)


cdef bint claim_points(
    const Relaxation* r, intp candidate, double most_shared, flag[::1] claimed
) noexcept nogil:
    """Claim the points that a candidate gains from, unless too many are claimed."""
    cdef const int32_t[::1] points = points_of(r.lists, candidate)
    cdef const double[::1] costs = costs_of(r.lists, candidate), prices = by_point(r, r.prices)
    cdef double gain, whole = 0, shared = 0
    cdef intp e
    for e in range(points.shape[0]):
        gain = max(prices[points[e]] - costs[e], 0.0)
        whole += gain
        shared += gain * claimed[points[e]]
    if shared > most_shared * whole:
        return False
    for e in range(points.shape[0]):
        claimed[points[e]] |= costs[e] < prices[points[e]]
    return True


cdef void round_apart(Team* team, Relaxation* r) noexcept nogil:
    """Like `round_usage`, but pass over a candidate that serves the same points as an earlier one.

    Among dense points, one medoid's usage is spread over many neighbours.
    """
    cdef intp[::1] order = by_candidate(r, r.order), free = free_candidates(r)
    cdef flag[::1] claimed = new_flags(team, r.n_points)
    cdef Ranked* ranked = <Ranked*>allocate(team, free.shape[0], sizeof(Ranked))
    cdef intp chosen = r.n_open, p, j, attempt
    if team.status:
        return
    for p in range(free.shape[0]):
        ranked[p] = Ranked(-r.usage[free[p]], free[p])
    sort_ranked(ranked, free.shape[0])
    for p in range(free.shape[0]):
        free[p] = ranked[p].index
    for p in range(r.n_open):
        claim_points(r, order[p], 1, claimed)
    for attempt in range(3):
        for p in range(chosen, r.n_ordered):
            j = order[p]
            if chosen < r.k and r.usage[j] > NEGLIGIBLE:
                if claim_points(r, j, MOST_SHARED[attempt], claimed):
                    order[chosen], order[p] = j, order[chosen]
                    chosen += 1


cdef double capped_loss(Team* team, const Relaxation* r) noexcept nogil:
    """A quick lower bound on the loss of the first k of `order`."""
    cdef double[::1] least = new_doubles(team, r.n_points)
    cdef const int32_t[::1] points
    cdef const double[::1] costs
    cdef intp c, e
    cdef bint listed = not team.status
    for c in range(r.k):
        listed &= r.lists.listed[r.order[c]]
    if listed:
        copy(least, by_point(r, r.lists.caps))
        for c in range(r.k):
            points, costs = points_of(r.lists, r.order[c]), costs_of(r.lists, r.order[c])
            for e in range(points.shape[0]):
                least[points[e]] = min(least[points[e]], costs[e])
    cdef double loss = total(least) if listed else 0
    release(team, address(least))
    return loss


cdef void try_rounding(Team* team, Incumbent* best, Relaxation* r) noexcept nogil:
    """Weigh the rounded solution, which for a decided relaxation is its only one."""
    round_usage(r)
    if r.k and capped_loss(team, r) < best.loss:
        load_trial(best, view(r.order, r.k))
        judge_trial(team, best)


cdef void try_swapping(Team* team, Incumbent* best, Relaxation* r) noexcept nogil:
    """Swap from a rounded solution, among the candidates in use and 2k more of the most gain."""
    cdef int64_t mark = memory_mark(team)
    cdef flag[::1] allowed = new_flags(team, r.n_candidates)
    cdef intp[::1] order = view(r.order, r.n_ordered)
    cdef intp p
    if best.options.free_k:
        round_usage(r)
    if not is_decided(r):
        round_apart(team, r)
    if team.status or r.k == 0:
        return
    load_trial(best, order[:r.k])
    largest_to_front(order[r.k:], by_candidate(r, r.gains), 2 * r.k)
    for p in range(r.n_ordered):
        allowed[order[p]] = p < 3 * r.k or r.usage[order[p]] > WORTH_TRYING
    for p in range(best.n_medoids):
        allowed[best.medoids[p]] = True
    swap_among(team, best, allowed)
    release_since(team, mark)
    if not team.status:
        judge_trial(team, best)


cdef void try_perturbing(Team* team, Incumbent* best, Relaxation* root, double work) noexcept nogil:
    """Search around the best medoids, among candidates that gain much at the root's prices."""
    cdef double[::1] promise = new_doubles(team, root.n_candidates)
    cdef intp j
    if team.status or best.source.opening_costs != NULL or best.options.free_k:
        release(team, address(promise))
        return
    for j in range(root.n_candidates):
        promise[j] = -INFINITY if root.status[j] == CLOSED else root.gains[j]
    load_trial(best, view(best.medoids, best.n_medoids))
    best.work += ENTRIES_PER_ITEM * perturb(
        team, best.source, view(best.trial.medoids, best.n_medoids), best.options.n_fixed, promise,
        work / ENTRIES_PER_ITEM, &best.options.seed,
    )
    release(team, address(promise))
    judge_trial(team, best)


cdef void commit_to_usage(Relaxation* r) noexcept nogil:
    """Open the candidates that are all but chosen, and the most used fifth of the doubtful."""
    round_usage(r)
    cdef intp[::1] chosen = free_candidates(r)[:r.k - r.n_open]
    cdef intp p, n_doubtful = 0, wanted
    if chosen.shape[0] == 0:  # k is free, and no more are wanted
        for p in range(r.n_open, r.n_ordered):
            r.status[r.order[p]] = CLOSED
    for p in range(chosen.shape[0]):
        n_doubtful += r.usage[chosen[p]] < ALL_BUT_CHOSEN
    wanted = chosen.shape[0] - 4 * n_doubtful // 5
    largest_to_front(chosen, by_candidate(r, r.usage), wanted)
    for p in range(wanted):
        r.status[chosen[p]] = OPEN
    arrange(r, True)


cdef void dive(Team* team, Incumbent* best, const Relaxation* start, Relaxation* r) noexcept nogil:
    """Follow `start` down in the spare relaxation `r`, never turning back, and swap from there."""
    cdef intp j
    inherit(r, start)
    copy(by_point(r, r.prices), by_point(r, start.prices))
    copy(by_candidate(r, r.usage), by_candidate(r, start.usage))
    for j in range(r.n_candidates):
        r.status[j] = start.status[j] if r.lists.listed[j] else CLOSED
    r.bound = 0
    arrange(r, True)
    while not is_settled(r) and not team.status:
        commit_to_usage(r)
        set_pace(r, &DIVE_PACE)
        ascend(r, &DIVE_PACE)
    try_swapping(team, best, r)
    best.work, r.work = best.work + r.work, 0
