"""The medoids of a swap search and where each point stands; weighing and making one exchange."""

from libc.math cimport INFINITY, NAN, fabs
from libc.string cimport memcpy, memset

from cymedoids._core.dispatch cimport kernels
from cymedoids._core.kernels.table cimport (
    SELECT_SLACK,
    Picks,
    listing,
    part,
    pick,
    span,
    value_at,
)
from cymedoids._core.runtime.ordering cimport Ranked, sort_ranked, tie_width
from cymedoids._core.runtime.platform cimport ceil_div
from cymedoids._core.runtime.team cimport (
    TASK_BUFFER,
    Worker,
    allocate,
    allocate_zeros,
    run,
    scratch,
)
from cymedoids._core.source.distance cimport (
    Tile,
    fetch,
    open_panel,
    replace_in_panel,
    tile_rows,
    weight_of,
)
from cymedoids._core.steps.assignment cimport find_nearest, settle_labels
from cymedoids._core.swap.sparse.known cimport (
    UNKNOWN,
    forget,
    forget_beyond,
    learn,
    start_search_within,
)
from cymedoids._core.swap.sparse.lists cimport List, Neighbour, open_lists, widen_lists
from cymedoids._core.swap.standing cimport standing_of

cdef enum:
    REACH = 2  # a radius reaches to the third nearest medoid, so the second seldom leaves it


cdef struct Survey:
    State* state
    Picks points
    intp height


cdef void survey_rows(void* job, intp task, Worker* worker) noexcept nogil:
    cdef Survey* survey = <Survey*>job
    cdef State* state = survey.state
    cdef Picks rows = part(survey.points, task * survey.height, survey.height)
    cdef bint single = state.source.single
    cdef int32_t* near = <int32_t*>scratch(worker, TASK_BUFFER, 4 * (state.k + SELECT_SLACK))
    cdef intp r, p
    cdef double bound
    cdef Known* known
    cdef Tile tile
    if not fetch(worker, state.source, rows, &state.panel, 0, state.k, &tile):
        return
    for r in range(rows.count):
        known = &state.known[pick(rows, r)]
        bound = kernels.fourth_bound(tile.rows[r], single, state.k)
        start_search_within(known, bound)
        for p in range(kernels.select(tile.rows[r], single, state.k, bound, near)):
            learn(known, near[p], value_at(tile.rows[r], single, near[p]))


cdef void survey(Team* team, State* state, Picks points) noexcept nogil:
    """Find these points' nearest medoids among all of them."""
    cdef Survey job = Survey(state, points, tile_rows(state.source, state.k))
    run(
        team, survey_rows, &job, ceil_div(points.count, job.height),
        points.count * (60 + state.k * (0.3 + state.source.nanoseconds)),
    )


cdef State open_state(
    Team* team, Source* source, intp* medoids, intp k, intp n_fixed
) noexcept nogil:
    """The state of at least four medoids, which it changes in place. Its memory is the team's."""
    cdef State state
    cdef intp n = source.n_points, point, slot
    state.source, state.medoids, state.k, state.n_fixed = source, medoids, k, n_fixed
    state.version = 0
    state.panel = open_panel(team, source, listing(medoids, k))
    state.is_medoid = <char*>allocate_zeros(team, source.n_candidates, 1)
    state.known = <Known*>allocate(team, n, sizeof(Known))
    state.standings = <Standing*>allocate(team, n, sizeof(Standing))
    state.lists = open_lists(team, source)
    state.removal = <double*>allocate(team, k, sizeof(double))
    state.changed_at = <intp*>allocate_zeros(team, k, sizeof(intp))
    state.tied_slots = <int32_t*>allocate(team, k + SELECT_SLACK, sizeof(int32_t))
    state.offers = <double*>allocate(team, n, sizeof(double))
    state.unsure = <intp*>allocate(team, 2 * n, sizeof(intp))
    state.new_radii = <double*>allocate(team, n, sizeof(double))
    survey(team, &state, span(0, n))
    if team.status:
        return state
    for slot in range(k):
        state.is_medoid[medoids[slot]] = True
    for point in range(n):
        state.lists.radii[point] = state.known[point].distances[<int>REACH]
        forget_beyond(&state.known[point], state.lists.radii[point])
        state.standings[point] = Standing(0, 0, weight_of(source, point), 0)
        state.offers[point] = INFINITY
    recount(&state)
    return state


cdef inline void take_stand(State* state, intp point) noexcept nogil:
    cdef Standing* standing = &state.standings[point]
    cdef const Known* known = &state.known[point]
    standing[0] = standing_of(
        known.distances[0], known.distances[1], standing.weight, known.slots[0], state.loss
    )
    state.removal[standing.slot] += standing.weight * (standing.second - standing.first)


cdef inline void change_stand(State* state, intp point) noexcept nogil:
    cdef Standing* standing = &state.standings[point]
    state.removal[standing.slot] -= standing.weight * (standing.second - standing.first)
    state.changed_at[standing.slot] = state.version
    take_stand(state, point)
    state.changed_at[standing.slot] = state.version


cdef void find_cheapest_removal(State* state) noexcept nogil:
    state.cheapest_removal = state.removal[kernels.first_smallest(state.removal, False, state.k)]


cdef void recount(State* state) noexcept nogil:
    """Add up the loss and the removal costs afresh, which clears their rounding errors."""
    cdef intp point, slot
    cdef double loss = 0
    for point in range(state.source.n_points):
        loss += state.standings[point].weight * fabs(state.known[point].distances[0])
    state.loss = loss
    memset(state.removal, 0, state.k * sizeof(double))
    for slot in range(state.n_fixed):
        state.removal[slot] = INFINITY
    for point in range(state.source.n_points):
        take_stand(state, point)
    find_cheapest_removal(state)


cdef double weigh_candidate(
    const State* state, intp candidate, double* removal, intp* slot
) noexcept nogil:
    """The most that the loss falls if a loaded candidate takes a medoid's place.

    `removal` is a copy of the state's to work in, and is left as it was. If the loss does fall
    and `slot` is not NULL, it is set: on a tie, to that of the lowest medoid.
    """
    cdef List near = state.lists.of[candidate]
    cdef const Standing* standing
    cdef double gain = 0, cheapest = state.cheapest_removal, x, served, left
    cdef intp p, s
    for p in range(near.count):
        standing, x = &state.standings[near.items[p].point], near.items[p].distance
        served = x if x > standing.first else standing.first
        gain += standing.weight * (served - x)
        served = served if served < standing.second else standing.second
        left = removal[standing.slot] - standing.weight * (standing.second - served)
        removal[standing.slot] = left
        cheapest = left if left < cheapest else cheapest

    if slot != NULL and gain > cheapest:
        for p in range(kernels.select(
            removal, False, state.k, cheapest + tie_width(state.loss), state.tied_slots
        )):
            s = state.tied_slots[p]
            if p == 0 or state.medoids[s] < state.medoids[slot[0]]:
                slot[0] = s
    if state.k < 8 * near.count:
        memcpy(removal, state.removal, state.k * sizeof(double))
    else:
        for p in range(near.count):
            s = state.standings[near.items[p].point].slot
            removal[s] = state.removal[s]
    return gain - cheapest


cdef void resurvey(Team* team, State* state, intp n_unsure) noexcept nogil:
    """Find the second medoid of the unsure points, widening their radii where needed."""
    cdef intp p, point, n_wider = 0
    cdef double radius
    cdef Known* known
    survey(team, state, listing(state.unsure, n_unsure))
    for p in range(n_unsure if not team.status else 0):
        point = state.unsure[p]
        known, radius = &state.known[point], state.lists.radii[point]
        if known.distances[1] > radius:
            radius = known.distances[<int>REACH]
            state.unsure[n_wider], state.new_radii[n_wider] = point, radius
            n_wider += 1
        forget_beyond(known, radius)
        change_stand(state, point)
    widen_lists(team, &state.lists, listing(state.unsure, n_wider), state.new_radii)
    find_cheapest_removal(state)
    state.version += 1


cdef void require_known(Team* team, State* state, int place) noexcept nogil:
    cdef intp point, n_unsure = 0
    for point in range(state.source.n_points):
        state.unsure[n_unsure] = point
        n_unsure += state.known[point].slots[place] == UNKNOWN
    if n_unsure:
        resurvey(team, state, n_unsure)


cdef void require_second(Team* team, State* state) noexcept nogil:
    """Make every point know its second medoid, so that no exchange is overrated."""
    require_known(team, state, 1)


cdef void change_source(Team* team, State* state, Source* source) noexcept nogil:
    """Learn the nearest medoids anew from the true source, which the lists hold."""
    cdef intp point, slot, p
    cdef Neighbour near
    state.source = source
    for point in range(source.n_points):
        start_search_within(&state.known[point], state.lists.radii[point])
    for slot in range(state.k):
        for p in range(state.lists.of[state.medoids[slot]].count):
            near = state.lists.of[state.medoids[slot]].items[p]
            learn(&state.known[near.point], <int32_t>slot, near.distance)
    require_known(team, state, 0)


cdef double true_profit(Team* team, State* state, intp slot, intp candidate) noexcept nogil:
    """How far one exchange lowers the loss, from the distances alone and no running sum.

    NaN if that hung on an unknown second medoid. It is known afterwards, so weigh again.
    """
    cdef List entering = state.lists.of[candidate], leaving = state.lists.of[state.medoids[slot]]
    cdef const Standing* standing
    cdef const Known* known
    cdef double profit = 0, x
    cdef bint served
    cdef intp p, point, n_unsure = 0
    for p in range(entering.count):
        point, x = entering.items[p].point, entering.items[p].distance
        standing = &state.standings[point]
        state.offers[point] = x
        profit += standing.weight * (standing.slot != slot) * max(standing.first - x, 0.0)
    for p in range(leaving.count):
        point = leaving.items[p].point
        standing, x = &state.standings[point], state.offers[point]
        known, served = &state.known[point], standing.slot == slot
        profit += served * standing.weight * (standing.first - min(x, standing.second))
        state.unsure[n_unsure] = point
        n_unsure += served & (known.slots[1] == UNKNOWN) & (x >= known.distances[1])
    for p in range(entering.count):
        state.offers[entering.items[p].point] = INFINITY
    if n_unsure:
        resurvey(team, state, n_unsure)
        return NAN
    return profit


cdef void exchange(Team* team, State* state, intp slot, intp candidate) noexcept nogil:
    """Put the candidate in the slot, after `true_profit` has judged that."""
    cdef List entering = state.lists.of[candidate], leaving = state.lists.of[state.medoids[slot]]
    cdef intp p, point, n_touched = 0
    cdef intp* touched = state.unsure
    state.is_medoid[state.medoids[slot]] = False
    state.medoids[slot], state.is_medoid[candidate] = candidate, True
    replace_in_panel(team.caller, state.source, &state.panel, slot, candidate)

    for p in range(leaving.count):
        point = leaving.items[p].point
        touched[n_touched] = point
        n_touched += forget(&state.known[point], <int32_t>slot)
    for p in range(entering.count):
        point = entering.items[p].point
        touched[n_touched] = point
        n_touched += learn(&state.known[point], <int32_t>slot, entering.items[p].distance)
    for p in range(n_touched):
        change_stand(state, touched[p])
    find_cheapest_removal(state)
    state.version += 1


cdef double write_labels(Team* team, State* state, intp* labels) noexcept nogil:
    """Sort the free medoids, and give the labels and the loss as `assign` would.

    So a point between two medoids goes to the lower row, as in R. This ends the state's use.
    """
    cdef intp* new_slots = <intp*>allocate(team, state.k, sizeof(intp))
    cdef Ranked* order = <Ranked*>allocate(team, state.k, sizeof(Ranked))
    cdef intp slot, point, n_tied = 0
    cdef const Known* known
    if team.status:
        return 0
    for slot in range(state.k):
        order[slot] = Ranked(state.medoids[slot], slot)
    sort_ranked(order + state.n_fixed, state.k - state.n_fixed)
    for slot in range(state.k):
        state.medoids[slot], new_slots[order[slot].index] = <intp>order[slot].key, slot
    for point in range(state.source.n_points):
        known = &state.known[point]
        labels[point], state.offers[point] = new_slots[known.slots[0]], known.distances[0]
        if known.distances[0] >= known.distances[1]:
            state.unsure[n_tied] = point
            n_tied += 1

    cdef Picks medoids = listing(state.medoids, state.k)
    cdef intp* found = <intp*>allocate(team, n_tied, sizeof(intp))
    find_nearest(team, state.source, listing(state.unsure, n_tied), medoids, found, state.new_radii)
    for point in range(n_tied if not team.status else 0):
        labels[state.unsure[point]] = found[point]
    return settle_labels(state.source, medoids, labels, state.offers)
