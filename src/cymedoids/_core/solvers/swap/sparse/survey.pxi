# Finding the nearest medoids of points that do not know enough of them.
#
# Where many medoids tie, so would most candidates, and the lists would hold nearly every pair. The
# radius then stops just short of the tie. If the point's second medoid is in it, the point keeps
# the tied medoids that it knows as witnesses, although their lists do not name it.


cdef inline double radius_for(const Known* known, bint single) noexcept nogil:
    """For a point that was just surveyed."""
    cdef double reach = known.distances[<int>REACH]
    if reach < known.distances[<int>N_KNOWN]:
        return reach
    return nextafterf(<float>reach, -INFINITY) if single else nextafter(reach, -INFINITY)


cdef List points_knowing(State* state, intp slot) noexcept nogil:
    """The list of the slot's medoid, with the points of which it is a witness."""
    cdef List found = state.lists.of[state.medoids[slot]]
    cdef const Known* known
    cdef intp p, point, place
    if state.n_witnessed:
        found.items = <Neighbour*>memcpy(
            state.gathered, found.items, found.count * sizeof(Neighbour)
        )
    for p in range(state.n_witnessed):
        point = state.witnessed[p]
        known = &state.known[point]
        for place in range(N_KNOWN):
            if known.slots[place] == slot and known.distances[place] > state.lists.radii[point]:
                found.items[found.count].distance = known.distances[place]
                found.items[found.count].point = <int32_t>point
                found.count += 1
    return found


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
        # Backwards: of tied medoids the lowest leave first, so the highest make lasting witnesses.
        for p in range(kernels.select(tile.rows[r], single, state.k, bound, near) - 1, -1, -1):
            learn(known, near[p], value_at(tile.rows[r], single, near[p]))


cdef void survey(Team* team, State* state, Picks points) noexcept nogil:
    """Find these points' nearest medoids among all of them."""
    cdef Survey job = Survey(state, points, tile_rows(state.source, state.k))
    run(
        team, survey_rows, &job, ceil_div(points.count, job.height),
        points.count * (60 + state.k * (0.3 + state.source.nanoseconds)),
    )


cdef void resurvey(Team* team, State* state, intp n_unsure) noexcept nogil:
    """Find the second medoid of the unsure points, widening their radii where needed."""
    cdef intp p, point, n_wider = 0
    cdef double radius, wanted
    cdef Known* known
    survey(team, state, listing(state.unsure, n_unsure))
    for p in range(n_unsure if not team.status else 0):
        point = state.unsure[p]
        known, radius = &state.known[point], state.lists.radii[point]
        wanted = radius_for(known, state.source.single)
        if known.distances[1] > radius and wanted > radius:
            radius = wanted
            state.unsure[n_wider], state.new_radii[n_wider] = point, radius
            n_wider += 1
        if known.distances[1] <= radius:
            forget_beyond(known, radius)
        elif not state.is_witnessed[point]:
            state.is_witnessed[point], state.witnessed[state.n_witnessed] = True, point
            state.n_witnessed += 1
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


cdef void learn_from_lists(Team* team, State* state) noexcept nogil:
    """Learn the nearest medoids anew from the lists, whose source is the true one."""
    cdef Source* source = state.lists.source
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
