"""The medoids of a swap search and where each point stands."""

from libc.math cimport INFINITY, NAN, fabs, nextafter, nextafterf
from libc.string cimport memcpy, memset

from cymedoids._core.assignment cimport find_nearest, settle_labels
from cymedoids._core.distance cimport Tile, open_panel, replace_in_panel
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
from cymedoids._core.runtime.views cimport view
from cymedoids._core.simd.dispatch cimport kernels
from cymedoids._core.simd.table cimport SELECT_SLACK, Picks, listing, part, pick, span, value_at
from cymedoids._core.solvers.swap.sparse.known cimport (
    N_KNOWN,
    UNKNOWN,
    forget,
    forget_beyond,
    learn,
    start_search_within,
)
from cymedoids._core.solvers.swap.sparse.lists cimport List, open_lists, widen_lists
from cymedoids._core.solvers.swap.standing cimport standing_of
from cymedoids._core.source.base cimport weight_of
from cymedoids._core.tiles cimport fetch, tile_rows

cdef enum:
    REACH = 2  # a radius reaches to the third nearest medoid, so the second seldom leaves it

include "survey.pxi"
include "exchange.pxi"


cdef State open_state(
    Team* team, Source* source, intp* medoids, intp k, intp n_fixed
) noexcept nogil:
    """The state of at least four medoids, which it changes in place. Its memory is the team's.

    It sets the radii. Load the lists and call `learn_from_lists` before any exchange.
    """
    cdef State state
    cdef intp n = source.n_points, point, slot
    state.source, state.medoids, state.k, state.n_fixed = source, medoids, k, n_fixed
    state.version = state.n_witnessed = 0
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
    state.is_witnessed = <char*>allocate_zeros(team, n, 1)
    state.witnessed = <intp*>allocate(team, n, sizeof(intp))
    state.gathered = <Neighbour*>allocate(team, n, sizeof(Neighbour))
    survey(team, &state, span(0, n))
    if team.status:
        return state
    for slot in range(k):
        state.is_medoid[medoids[slot]] = True
    for point in range(n):
        state.lists.radii[point] = radius_for(&state.known[point], source.single)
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
    find_nearest(
        team, state.source, listing(state.unsure, n_tied), medoids, view(found, n_tied),
        view(state.new_radii, n_tied),
    )
    for point in range(n_tied if not team.status else 0):
        labels[state.unsure[point]] = found[point]
    return settle_labels(
        state.source, medoids, view(labels, state.source.n_points),
        view(state.offers, state.source.n_points),
    )
