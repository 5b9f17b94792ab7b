"""Crowds: large clusters whose members are nearly all in one another's lists, such as duplicates.

Those lists would take the square of a crowd's size. So its members get none until they are
needed: first those nearest to the medoid, and at last any that a pass without lists finds helpful.
"""

from libc.math cimport INFINITY
from libc.stdint cimport int64_t

from cymedoids._core.distance cimport Panel, borrow_panel
from cymedoids._core.runtime.ordering cimport Groups, Ranked, members_of, sort_ranked
from cymedoids._core.runtime.platform cimport ceil_div, intp
from cymedoids._core.runtime.team cimport (
    TASK_BUFFER,
    Team,
    Worker,
    allocate,
    memory_mark,
    release_since,
    run,
    scratch,
)
from cymedoids._core.runtime.views cimport (
    fill,
    flag,
    new_counts,
    new_doubles,
    new_flags,
    new_indices,
    new_zeros,
    view,
    view_2d,
)
from cymedoids._core.simd.table cimport Picks, Term, listing, part, pick
from cymedoids._core.solvers.swap.known cimport N_KNOWN
from cymedoids._core.solvers.swap.lists cimport choose_listed, load_lists, sampled_density
from cymedoids._core.solvers.swap.pruning cimport (
    Vicinity,
    can_prune,
    clusters_of,
    open_vicinity,
    points_near,
)
from cymedoids._core.solvers.swap.solution cimport NOT_LISTED, NearestTwo, rank_of, removal_loss
from cymedoids._core.source.base cimport Source, all_points, note_full_pass
from cymedoids._core.sums cimport Plan, Totals, add_plan, plan_terms

cdef enum:
    SHORT_LIST = 30      # a usual list has 3 n / k items, and so many more cost little
    LISTED_AT_ONCE = 12  # of one crowd
    CANDIDATES_PER_TASK = 512
    STRIDE = CANDIDATES_PER_TASK + 8  # one more cache line keeps rows off the same cache sets

# A loss table for some points and candidates, which each task makes and reads for its own share.
# It has a row for each slot that serves one of those points.
cdef struct Weighing:
    const SwapState* state
    Picks candidates
    Plan plan
    intp n_rows
    double* removal_losses  # by row, without what these points add to them
    double loss             # of these points
    double* ranks           # by candidate


cdef bint bar_crowds(SwapState* state) noexcept nogil:
    """Bar the members of crowds if their lists would outweigh all others. Returns whether so."""
    cdef Team* team = state.team
    cdef int64_t mark = memory_mark(team)
    cdef intp n = state.lists.source.n_points, k = state.solution.k, j, place, slot
    cdef double usual = 3.0 * n / k + SHORT_LIST, crowded_pairs = 0, length
    cdef Groups clusters = clusters_of(team, &state.solution, True)
    cdef intp[::1] lengths = new_counts(team, k)  # of the medoids' lists
    cdef flag[::1] is_crowd = new_flags(team, k)
    cdef Picks members
    if team.status:
        return False
    for j in range(n):
        for place in range(N_KNOWN):
            if state.known[j].distances[place] <= state.lists.radii[j]:
                lengths[state.known[j].slots[place]] += 1
    for slot in range(k):
        members = members_of(clusters, slot)
        if members.count * k > 2 * n and lengths[slot] > 3 * usual:
            # In many dimensions a medoid can have a long list although its members have not.
            length = lengths[slot] * sampled_density(team, &state.lists, members, members)
            is_crowd[slot] = length > 2 * usual
            crowded_pairs += is_crowd[slot] * length * members.count
    if crowded_pairs > usual * n:
        for j in range(n):
            if is_crowd[state.solution.points[j].slot] and not state.solution.barred[j]:
                state.solution.barred[j] = NOT_LISTED
    release_since(team, mark)
    return crowded_pairs > usual * n


cdef bint list_lowest(
    SwapState* state, const double[::1] keys, const double[::1] bars, int64_t mark
) noexcept nogil:
    """List each cluster's few waiting members of lowest key, if one is below the cluster's bar.

    The memory since `mark` is released first, since the new lists must outlast it.
    """
    cdef Team* team = state.team
    cdef Groups waiting = clusters_of(team, &state.solution, False)
    cdef Ranked* ranking = <Ranked*>allocate(team, keys.shape[0], sizeof(Ranked))
    cdef intp count = 0, slot, p
    cdef Picks members
    if team.status:
        return False
    for slot in range(state.solution.k):
        members = members_of(waiting, slot)
        for p in range(members.count):
            ranking[p] = Ranked(keys[members.listed[p]], members.listed[p])
        sort_ranked(ranking, members.count)
        if members.count and ranking[0].key < bars[slot]:
            for p in range(min(members.count, <intp>LISTED_AT_ONCE)):
                state.solution.barred[ranking[p].index], state.touched[count] = 0, ranking[p].index
                count += 1
    release_since(team, mark)
    if count:
        load_lists(team, &state.lists, listing(state.touched, count))
        choose_listed(team, &state.lists, state.solution.barred)
    return count > 0


cdef void list_central(SwapState* state) noexcept nogil:
    """List the members nearest to each medoid, unless one still nearer has a list."""
    cdef int64_t mark = memory_mark(state.team)
    cdef double[::1] distances = new_doubles(state.team, state.lists.source.n_points)
    cdef double[::1] bars = new_doubles(state.team, state.solution.k)
    cdef intp j, slot
    if state.team.status:
        return
    fill(bars, INFINITY)
    for j in range(distances.shape[0]):
        distances[j], slot = state.solution.points[j].nearest, state.solution.points[j].slot
        if not state.solution.barred[j]:
            bars[slot] = min(bars[slot], distances[j])
    list_lowest(state, distances, bars, mark)


cdef void weigh_some(void* job, intp task, Worker* worker) noexcept nogil:
    cdef Weighing* each = <Weighing*>job
    cdef const Source* source = each.state.lists.source
    cdef Picks some = part(each.candidates, task * CANDIDATES_PER_TASK, CANDIDATES_PER_TASK)
    cdef intp size = (each.n_rows + 1) * STRIDE, row, p
    cdef double* shared = <double*>scratch(worker, TASK_BUFFER, size * sizeof(double))
    cdef Panel panel = borrow_panel(worker, source, some)
    cdef double least[CANDIDATES_PER_TASK]
    cdef double profit
    if worker.team.status:
        return
    cdef double[:, ::1] rows = view_2d(shared + <intp>STRIDE, each.n_rows, STRIDE)
    fill(view(shared, size), 0)
    cdef Totals totals = Totals(shared, 0, &rows[0, 0], STRIDE)
    add_plan(worker, source, &each.plan, &panel, 0, some.count, totals)
    fill(view(&least[0], some.count), each.state.cheapest_removal)
    for row in range(each.n_rows):
        for p in range(some.count):
            least[p] = min(least[p], each.removal_losses[row] + rows[row, p])
    for p in range(some.count):
        profit = each.loss - shared[p] - least[p]
        each.ranks[some.listed[p]] = rank_of(profit, each.state.solution.loss)


cdef void weigh_without_lists(
    const SwapState* state, Picks points, Picks candidates, double[::1] ranks
) noexcept nogil:
    """Rank the candidates by their profits. They are near to no other points."""
    cdef Team* team = state.team
    cdef int64_t mark = memory_mark(team)
    cdef intp[::1] rows = new_indices(team, state.solution.k)  # by slot
    cdef double[::1] removal_losses = new_doubles(team, state.solution.k)
    cdef Term* terms = <Term*>allocate(team, points.count, sizeof(Term))
    cdef const NearestTwo* two
    cdef intp n_rows = 0, p
    cdef double loss = 0
    if team.status:
        return
    fill(rows, -1)
    for p in range(points.count):
        two = &state.solution.points[pick(points, p)]
        if rows[two.slot] < 0:
            rows[two.slot], removal_losses[n_rows] = n_rows, state.removal_losses[two.slot]
            n_rows += 1
        removal_losses[rows[two.slot]] -= removal_loss(two)
        loss += two.weight * two.nearest
        terms[p] = Term(pick(points, p), rows[two.slot], two.weight, two.nearest, two.second)
    cdef Plan plan = plan_terms(team, state.lists.source, terms, points.count, n_rows)
    cdef Weighing job = Weighing(
        state, candidates, plan, n_rows, &removal_losses[0], loss, &ranks[0]
    )
    run(
        team, weigh_some, &job, ceil_div(candidates.count, CANDIDATES_PER_TASK),
        state.lists.source.nanoseconds * points.count * candidates.count,
    )
    release_since(team, mark)


cdef void weigh_with_pruning(SwapState* state, Groups waiting, double[::1] ranks) noexcept nogil:
    """In a true metric, a copy of a medoid cannot help either."""
    cdef Vicinity vicinity = open_vicinity(state.team, &state.solution, &state.lists)
    cdef intp[::1] distinct = new_indices(state.team, ranks.shape[0])
    cdef intp slot, p, count
    cdef Picks members, near
    if state.team.status:
        return
    for slot in range(state.solution.k):
        members, count = members_of(waiting, slot), 0
        for p in range(members.count):
            distinct[count] = members.listed[p]
            count += state.solution.points[members.listed[p]].nearest > 0
        members = listing(&distinct[0], count)
        if count:
            near = points_near(state.team.caller, &vicinity, slot, members)
            weigh_without_lists(state, near, members, ranks)


cdef bint list_helpful(SwapState* state) noexcept nogil:
    """Weigh all waiting candidates, and list the best of each cluster if any of them helps."""
    cdef Team* team = state.team
    cdef Source* source = state.lists.source
    cdef int64_t mark = memory_mark(team)
    cdef Groups waiting = clusters_of(team, &state.solution, False)
    cdef double[::1] ranks = new_zeros(team, source.n_points)
    cdef double[::1] bars = new_zeros(team, state.solution.k)
    cdef intp count
    if team.status or not state.solution.loss > 0:
        return False
    if can_prune(source):
        weigh_with_pruning(state, waiting, ranks)
    else:
        count = waiting.starts[state.solution.k]
        weigh_without_lists(state, all_points(source), listing(waiting.members, count), ranks)
        if source.eligible == NULL:
            note_full_pass(team, source)
    return list_lowest(state, ranks, bars, mark)
