# Weighing, confirming and making one exchange.


cdef double weigh_candidate(
    const State* state, intp candidate, double* removal, intp* slot
) noexcept nogil:
    """The most that the loss falls if the candidate takes a medoid's place.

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


cdef double true_profit(Team* team, State* state, intp slot, intp candidate) noexcept nogil:
    """How far one exchange lowers the loss, from the distances alone and no running sum.

    NaN if that hung on an unknown second medoid. It is known afterwards, so weigh again.
    """
    cdef List entering = state.lists.of[candidate], leaving = points_knowing(state, slot)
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
    cdef List entering = state.lists.of[candidate], leaving = points_knowing(state, slot)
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
