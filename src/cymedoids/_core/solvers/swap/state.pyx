"""A swap state that lasts: an exchange is weighed and made at the cost of what it changes.

Each point knows its few nearest medoids, and is in the list of every candidate within its radius.
Where many medoids tie, so would most candidates, and the lists would hold nearly every pair. The
radius then stops just short of the tie, and the point may know medoids whose lists do not name it.
"""

from cython.view cimport indirect_contiguous as by_row
from libc.math cimport INFINITY, NAN, fabs, isnan, nextafter, nextafterf
from libc.string cimport memcpy, memset

from cymedoids._core.distance cimport Tile, open_panel, replace_in_panel
from cymedoids._core.runtime.ordering cimport tie_width
from cymedoids._core.runtime.platform cimport real
from cymedoids._core.runtime.team cimport TASK_BUFFER, allocate, scratch
from cymedoids._core.runtime.views cimport (
    address,
    copy,
    fill,
    new_counts,
    new_doubles,
    new_flags,
    new_indices,
    view,
)
from cymedoids._core.simd.dispatch cimport kernels
from cymedoids._core.simd.table cimport SELECT_SLACK, Picks, listing, pick, span
from cymedoids._core.solvers.swap.known cimport (
    N_KNOWN,
    UNKNOWN,
    forget,
    forget_all,
    forget_beyond,
    learn,
)
from cymedoids._core.solvers.swap.lists cimport (
    List,
    choose_listed,
    load_lists,
    prepare_loading,
    widen_lists,
)
from cymedoids._core.solvers.swap.pruning cimport load_with_pruning
from cymedoids._core.solvers.swap.solution cimport (
    NearestTwo,
    removal_loss,
    replace_medoid,
    set_nearest_two,
)
from cymedoids._core.source.base cimport picks_of
from cymedoids._core.tiles cimport Scan, plan_scan, scan_rows

cdef enum:
    REACH = 2  # a radius reaches to the third nearest medoid, so the second seldom leaves it
    SLOTS_PER_ITEM = 8  # copying so many removal losses is as quick as restoring one

cdef double LEARNING_NANOSECONDS = 60  # for a point


cdef void learn_rows(void* job, Tile* tile, const real[::by_row, ::1] distances) noexcept nogil:
    cdef intp k = distances.shape[1], room = (k + SELECT_SLACK) * sizeof(int32_t), r, p
    cdef int32_t* near = <int32_t*>scratch(tile.worker, TASK_BUFFER, room)
    cdef double bound
    cdef Known* known
    if near == NULL:
        return
    for r in range(distances.shape[0]):
        known = <Known*>job + pick(tile.points, r)
        bound = kernels.fourth_bound(&distances[r, 0], real is float, k)
        forget_all(known, bound)
        # Backwards: of tied medoids the lowest leave first, so the highest are worth knowing.
        for p in reversed(range(kernels.select(&distances[r, 0], real is float, k, bound, near))):
            learn(known, near[p], distances[r, near[p]])


cdef void measure_medoids(SwapState* state, Picks points) noexcept nogil:
    """Let these points learn their nearest medoids among all of them."""
    cdef Picks medoids = listing(state.solution.medoids, state.solution.k)
    cdef Scan scan = plan_scan(
        state.lists.source, points, medoids, learn_rows[float], learn_rows[double], state.known
    )
    scan.panel = &state.medoid_panel
    scan.nanoseconds += LEARNING_NANOSECONDS / medoids.count
    scan_rows(state.team, scan)
    state.n_measured += <double>points.count * medoids.count


cdef inline double radius_for(const Known* known, bint single) noexcept nogil:
    """For a point that has just measured the medoids."""
    cdef double reach = known.distances[<int>REACH]
    if reach < known.distances[<int>N_KNOWN]:
        return reach
    return nextafterf(<float>reach, -INFINITY) if single else nextafter(reach, -INFINITY)


cdef SwapState open_state(Team* team, Source* mirror, Solution solution) noexcept nogil:
    """Set the radii, from the source or its mirror. Call `load_state` before any exchange.

    Its memory is the team's. In between, candidates can be barred, to go without a list.
    """
    cdef intp n = mirror.n_points, m = mirror.n_candidates, k = solution.k, point
    cdef SwapState state
    memset(&state, 0, sizeof(SwapState))
    state.team, state.solution, state.lists.source = team, solution, mirror
    state.lists.radii = address(new_doubles(team, n))
    state.lists.of = <List*>allocate(team, m, sizeof(List))
    state.medoid_panel = open_panel(team, mirror, listing(solution.medoids, k))
    state.known = <Known*>allocate(team, n, sizeof(Known))
    state.tied_points, state.is_tied = address(new_indices(team, n)), address(new_flags(team, n))
    state.removal_losses = address(new_doubles(team, k))
    state.spare_removal = address(new_doubles(team, k))
    state.changed_at = address(new_counts(team, k))
    state.best_slots = <int32_t*>allocate(team, k + SELECT_SLACK, sizeof(int32_t))
    state.offers, state.new_radii = address(new_doubles(team, n)), address(new_doubles(team, n))
    state.unsure, state.touched = address(new_indices(team, n)), address(new_indices(team, 2 * n))
    state.gathered = <Neighbour*>allocate(team, n, sizeof(Neighbour))
    measure_medoids(&state, span(0, n))
    if not team.status:
        for point in range(n):
            state.lists.radii[point] = radius_for(&state.known[point], mirror.single)
            state.offers[point] = INFINITY
        recount(&state)
        choose_listed(team, &state.lists, solution.barred)
    return state


cdef void load_state(SwapState* state, bint prune) noexcept nogil:
    """Load the lists, whose density has been set, and learn the medoids anew from the source."""
    cdef Lists* lists = &state.lists
    cdef intp point, slot, p
    cdef List near
    lists.source = state.solution.source
    state.n_measured += <double>lists.source.n_points * lists.listed.count  # at most
    prepare_loading(state.team, lists)
    if prune:
        load_with_pruning(state.team, &state.solution, lists)
    else:
        load_lists(state.team, lists, lists.listed)
    if state.team.status:
        return
    for point in range(lists.source.n_points):
        forget_all(&state.known[point], lists.radii[point])
    for slot in range(state.solution.k):
        near = lists.of[state.solution.medoids[slot]]
        for p in range(near.count):
            learn(&state.known[near.items[p].point], <int32_t>slot, near.items[p].distance)
    require_known(state, 0)


cdef inline void count_point(SwapState* state, intp point) noexcept nogil:
    cdef NearestTwo* two = &state.solution.points[point]
    cdef const Known* known = &state.known[point]
    set_nearest_two(
        two, known.distances[0], known.distances[1], known.slots[0], state.solution.loss
    )
    state.removal_losses[two.slot] += removal_loss(two)


cdef inline void update_point(SwapState* state, intp point) noexcept nogil:
    cdef NearestTwo* two = &state.solution.points[point]
    state.loss += two.weight * (state.known[point].distances[0] - two.nearest)
    state.removal_losses[two.slot] -= removal_loss(two)
    state.changed_at[two.slot] = state.version
    count_point(state, point)
    state.changed_at[two.slot] = state.version


cdef void finish_updates(SwapState* state) noexcept nogil:
    cdef double[::1] losses = view(state.removal_losses, state.solution.k)
    state.cheapest_removal = losses[kernels.first_smallest(&losses[0], False, losses.shape[0])]
    copy(view(state.spare_removal, losses.shape[0]), losses)
    state.version += 1


cdef void recount(SwapState* state) noexcept nogil:
    """Add up the loss and the removal losses afresh, which clears their rounding errors."""
    cdef Solution* solution = &state.solution
    cdef double loss = 0
    cdef intp point
    for point in range(solution.source.n_points):
        loss += solution.points[point].weight * fabs(state.known[point].distances[0])
    state.loss = solution.loss = loss
    fill(view(state.removal_losses, solution.k), 0)
    fill(view(state.removal_losses, solution.n_fixed), INFINITY)
    for point in range(solution.source.n_points):
        count_point(state, point)
    finish_updates(state)


cdef void settle_unsure(SwapState* state, intp n_unsure) noexcept nogil:
    """Find the second medoid of the unsure points, and widen their radii where needed."""
    cdef intp[::1] unsure = view(state.unsure, n_unsure)
    cdef intp p, point, n_wider = 0
    cdef double radius, wanted
    cdef Known* known
    measure_medoids(state, picks_of(unsure))
    if state.team.status:
        return
    for p in range(n_unsure):
        point = unsure[p]
        known, radius = &state.known[point], state.lists.radii[point]
        wanted = radius_for(known, state.lists.source.single)
        if known.distances[1] > radius and wanted > radius:
            radius = wanted
            unsure[n_wider], state.new_radii[n_wider] = point, radius  # the others are settled
            n_wider += 1
        if known.distances[1] <= radius:
            forget_beyond(known, radius)
        elif not state.is_tied[point]:
            state.is_tied[point], state.tied_points[state.n_tied] = True, point
            state.n_tied += 1
        update_point(state, point)
    widen_lists(state.team, &state.lists, listing(state.unsure, n_wider), state.new_radii)
    state.n_measured += <double>n_wider * state.lists.listed.count
    finish_updates(state)


cdef void require_known(SwapState* state, int place) noexcept nogil:
    """Make every point know its nearest medoid (0) or its second (1)."""
    cdef intp[::1] unsure = view(state.unsure, state.lists.source.n_points)
    cdef intp point, n_unsure = 0
    for point in range(unsure.shape[0]):
        unsure[n_unsure] = point
        n_unsure += state.known[point].slots[place] == UNKNOWN
    if n_unsure:
        settle_unsure(state, n_unsure)


cdef List points_knowing(SwapState* state, intp slot) noexcept nogil:
    """The list of the slot's medoid, and the tied points that know it from beyond their radius."""
    cdef List found = state.lists.of[state.solution.medoids[slot]]
    cdef const Known* known
    cdef intp p, point, place
    if state.n_tied:
        memcpy(state.gathered, found.items, found.count * sizeof(Neighbour))
        found.items = state.gathered
    for p in range(state.n_tied):
        point = state.tied_points[p]
        known = &state.known[point]
        for place in range(N_KNOWN):
            if known.slots[place] == slot and known.distances[place] > state.lists.radii[point]:
                found.items[found.count].point = <int32_t>point
                found.count += 1
    return found


cdef double weigh(
    const SwapState* state, intp candidate, double[::1] removal, intp* slot
) noexcept nogil:
    """The profit of the candidate's best exchange, for all slots at once as in FasterPAM.

    `removal` is a copy of the removal losses to work in, and is left as it was. If the loss falls
    and `slot` is not NULL, it is set: on a tie, to that of the lowest medoid.
    """
    cdef const Solution* solution = &state.solution
    cdef List near = state.lists.of[candidate]
    cdef const NearestTwo* two
    cdef double gain = 0, cheapest = state.cheapest_removal, x, served, left
    cdef intp p, s
    for p in range(near.count):
        two, x = &solution.points[near.items[p].point], near.items[p].distance
        served = x if x > two.nearest else two.nearest
        gain += two.weight * (served - x)
        served = served if served < two.second else two.second
        left = removal[two.slot] - two.weight * (two.second - served)
        removal[two.slot] = left
        cheapest = left if left < cheapest else cheapest

    if slot != NULL and gain > cheapest:
        left = cheapest + tie_width(solution.loss)
        for p in range(kernels.select(&removal[0], False, solution.k, left, state.best_slots)):
            s = state.best_slots[p]
            if p == 0 or solution.medoids[s] < solution.medoids[slot[0]]:
                slot[0] = s
    if solution.k < SLOTS_PER_ITEM * near.count:
        memcpy(&removal[0], state.removal_losses, solution.k * sizeof(double))
    else:
        for p in range(near.count):
            s = solution.points[near.items[p].point].slot
            removal[s] = state.removal_losses[s]
    return gain - cheapest


cdef double exact_profit(SwapState* state, intp slot, intp candidate) noexcept nogil:
    """How far one exchange lowers the loss, from the distances alone and no running sum.

    NaN if that hung on an unknown second medoid. It is known afterwards, so ask again.
    """
    cdef List entering = state.lists.of[candidate], leaving = points_knowing(state, slot)
    cdef double[::1] offers = view(state.offers, state.lists.source.n_points)
    cdef const NearestTwo* two
    cdef const Known* known
    cdef double profit = 0, x
    cdef bint served
    cdef intp p, point, n_unsure = 0
    for p in range(entering.count):
        point, x = entering.items[p].point, entering.items[p].distance
        two, offers[point] = &state.solution.points[point], x
        profit += two.weight * (two.slot != slot) * max(two.nearest - x, 0.0)
    for p in range(leaving.count):
        point = leaving.items[p].point
        two, known, x = &state.solution.points[point], &state.known[point], offers[point]
        served = two.slot == slot
        profit += served * two.weight * (two.nearest - min(x, two.second))
        state.unsure[n_unsure] = point
        n_unsure += served & (known.slots[1] == UNKNOWN) & (x >= known.distances[1])
    for p in range(entering.count):
        offers[entering.items[p].point] = INFINITY
    if n_unsure:
        settle_unsure(state, n_unsure)
        return NAN
    return profit


cdef void make_exchange(SwapState* state, intp slot, intp candidate) noexcept nogil:
    """After `exact_profit` has given a number, so that no point is left without a medoid."""
    cdef List entering = state.lists.of[candidate], leaving = points_knowing(state, slot)
    cdef intp[::1] touched = view(state.touched, 2 * state.lists.source.n_points)
    cdef intp p, point, n_touched = 0
    replace_medoid(&state.solution, &state.solution.medoids[slot], candidate)
    replace_in_panel(state.team.caller, state.lists.source, &state.medoid_panel, slot, candidate)
    for p in range(leaving.count):
        point = touched[n_touched] = leaving.items[p].point
        n_touched += forget(&state.known[point], <int32_t>slot)
    for p in range(entering.count):
        point = touched[n_touched] = entering.items[p].point
        n_touched += learn(&state.known[point], <int32_t>slot, entering.items[p].distance)
    for p in range(n_touched):
        update_point(state, touched[p])
    finish_updates(state)
    state.n_swaps += 1


cdef void try_candidate(SwapState* state, intp candidate) noexcept nogil:
    """Make the candidate's best exchange if it helps."""
    cdef double[::1] removal = view(state.spare_removal, state.solution.k)
    cdef double tie = tie_width(state.solution.loss), profit = NAN
    cdef intp slot = -1
    while isnan(profit) and is_usable(state):
        if not weigh(state, candidate, removal, &slot) > tie or slot < 0:
            return
        profit = exact_profit(state, slot, candidate)
        if profit > tie:
            make_exchange(state, slot, candidate)


cdef void exchange(SwapState* state, intp slot, intp candidate, double least) noexcept nogil:
    """Put a candidate that is not barred in a slot, if the profit exceeds `least`."""
    cdef double profit = NAN
    while isnan(profit) and is_usable(state):
        profit = exact_profit(state, slot, candidate)
    if profit > least:
        make_exchange(state, slot, candidate)
