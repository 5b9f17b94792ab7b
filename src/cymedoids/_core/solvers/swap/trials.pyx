"""Trials on a swap state: move some medoids, descend, and then keep the result or undo it.

Each step reads only the lists of the clusters that the trial has changed.
"""

from libc.math cimport INFINITY

from cymedoids._core.runtime.ordering cimport group_by, members_of, tie_width
from cymedoids._core.runtime.team cimport Team
from cymedoids._core.runtime.views cimport address, copy, fill, new_flags, new_indices, view
from cymedoids._core.simd.table cimport listing
from cymedoids._core.solvers.swap.lists cimport List
from cymedoids._core.solvers.swap.solution cimport IS_MEDOID, NearestTwo, Solution, has_list
from cymedoids._core.solvers.swap.state cimport exchange, is_usable, recount, try_candidate, weigh

# In list items, as measured on plane coordinates.
cdef double WORK_PER_CANDIDATE = 10
cdef double WORK_PER_EXCHANGE = 150
cdef double WORK_PER_EXCHANGED_ITEM = 12


cdef intp anchor_of(const SwapState* state, intp candidate) noexcept nogil:
    """The candidate itself, or a site's nearest point. One past the points if it has none."""
    cdef intp anchor = state.lists.source.n_points, p
    cdef double least = INFINITY
    if not has_list(state.solution.barred[candidate]):
        return anchor
    if state.lists.source.same_points:
        return candidate
    cdef List near = state.lists.of[candidate]
    for p in range(near.count):
        if near.items[p].distance < least:
            least, anchor = near.items[p].distance, near.items[p].point
    return anchor


cdef Trials open_trials(SwapState* state) noexcept nogil:
    """On a loaded state, whose medoids are the first to be kept."""
    cdef Team* team = state.team
    cdef intp m = state.lists.source.n_candidates, k = state.solution.k, j
    cdef intp[::1] anchors = new_indices(team, m)
    cdef Trials trials
    trials.state, trials.work = state, 0
    trials.kept, trials.weighed_at = address(new_indices(team, k)), address(new_indices(team, k))
    trials.members, trials.is_kept = address(new_indices(team, m)), address(new_flags(team, m))
    if is_usable(state):
        for j in range(m):
            anchors[j] = anchor_of(state, j)
        trials.anchored = group_by(team, anchors, state.lists.source.n_points + 1)
        recount(state)
        keep(&trials)
    return trials


cdef Picks members_of_slot(Trials* trials, intp slot) noexcept nogil:
    """The cluster's candidates that may enter. The list lasts until the next call."""
    cdef const Solution* solution = &trials.state.solution
    cdef List near = trials.state.lists.of[solution.medoids[slot]]
    cdef intp count = 0, p, q
    cdef Picks anchored
    for p in range(near.count):
        if solution.points[near.items[p].point].slot == slot:
            anchored = members_of(trials.anchored, near.items[p].point)
            for q in range(anchored.count):
                trials.members[count] = anchored.listed[q]
                count += not solution.barred[anchored.listed[q]]
    trials.work += near.count
    return listing(trials.members, count)


cdef inline void count_exchange(Trials* trials, intp candidate) noexcept nogil:
    cdef intp n_items = trials.state.lists.of[candidate].count
    trials.work += WORK_PER_EXCHANGE + WORK_PER_EXCHANGED_ITEM * n_items + trials.state.n_tied


cdef void move(Trials* trials, intp slot, intp candidate) noexcept nogil:
    """Put a candidate that is not barred in a slot, whether or not that helps."""
    exchange(trials.state, slot, candidate, -INFINITY)
    count_exchange(trials, candidate)


cdef double profit_in(const SwapState* state, intp slot, intp candidate) noexcept nogil:
    """Like `weigh`, for one slot."""
    cdef List near = state.lists.of[candidate]
    cdef const NearestTwo* two
    cdef double gain = 0, cost
    cdef intp p
    for p in range(near.count):
        two = &state.solution.points[near.items[p].point]
        cost = two.nearest + (two.slot == slot) * (two.second - two.nearest)
        gain += two.weight * (cost - min(near.items[p].distance, cost))
    return gain - state.removal_losses[slot]


cdef void improve_cluster(Trials* trials, intp slot, bint in_place) noexcept nogil:
    """Let the member that helps most enter."""
    cdef SwapState* state = trials.state
    cdef double[::1] removal = view(state.spare_removal, state.solution.k)
    cdef Picks members = members_of_slot(trials, slot)
    cdef double tie = tie_width(state.solution.loss), bar = tie, profit
    cdef intp best = -1, p, j
    trials.weighed_at[slot] = state.version
    for p in range(members.count):
        j = members.listed[p]
        profit = profit_in(state, slot, j) if in_place else weigh(state, j, removal, NULL)
        trials.work += WORK_PER_CANDIDATE + state.lists.of[j].count
        if profit > bar:
            best, bar = j, profit + tie
    if best < 0:
        return
    if in_place:
        exchange(state, slot, best, tie)
    else:
        try_candidate(state, best)
    count_exchange(trials, best)


cdef void descend(Trials* trials, bint in_place) noexcept nogil:
    """Exchange until no member helps of any cluster that has changed since `keep` or `undo`.

    `in_place` lets a member replace only its own medoid, so that none returns from far away.
    """
    cdef SwapState* state = trials.state
    cdef intp[::1] weighed_at = view(trials.weighed_at, state.solution.k)
    cdef const intp[::1] changed_at = view(state.changed_at, state.solution.k)
    cdef intp version = -1, n_swaps, slot
    cdef double loss
    fill(weighed_at, trials.kept_version)
    while version != state.version and is_usable(state):
        version, n_swaps, loss = state.version, state.n_swaps, state.loss
        for slot in range(weighed_at.shape[0]):
            if changed_at[slot] >= weighed_at[slot]:
                improve_cluster(trials, slot, in_place)
        trials.work += weighed_at.shape[0] / 2.0
        if state.n_swaps > n_swaps and not state.loss < loss:
            return  # far above the recounted loss, profits are overrated and could go in circles


cdef void keep(Trials* trials) noexcept nogil:
    """Make the current medoids those that `undo` returns to."""
    cdef const SwapState* state = trials.state
    copy(view(trials.kept, state.solution.k), view(state.solution.medoids, state.solution.k))
    trials.kept_loss, trials.kept_version = state.loss, state.version


cdef void undo(Trials* trials) noexcept nogil:
    """Return to the kept medoids. Those that have moved may end in one another's slots."""
    cdef SwapState* state = trials.state
    cdef const intp[::1] kept = view(trials.kept, state.solution.k)
    cdef intp slot, missing = 0
    for slot in range(kept.shape[0]):
        trials.is_kept[kept[slot]] = True
    for slot in range(kept.shape[0]):
        if not trials.is_kept[state.solution.medoids[slot]]:
            while state.solution.barred[kept[missing]] & IS_MEDOID:
                missing += 1
            move(trials, slot, kept[missing])
    for slot in range(kept.shape[0]):
        trials.is_kept[kept[slot]] = False
    trials.work += kept.shape[0]
    if is_usable(state):
        state.loss = trials.kept_loss
        keep(trials)
