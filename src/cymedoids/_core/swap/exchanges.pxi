# Choosing exchanges after a screening: the single best, or many from a shortlist.


cdef void try_candidate(Team* team, Search* search, intp candidate) noexcept nogil:
    """Make the candidate's best exchange if it helps."""
    cdef State* state = &search.state
    cdef double tie = tie_width(state.loss), profit = NAN
    cdef intp slot = -1
    while isnan(profit) and not team.status:
        if not weigh_candidate(state, candidate, search.removal, &slot) > tie or slot < 0:
            return
        profit = true_profit(team, state, slot, candidate)
        if profit > tie:
            exchange(team, state, slot, candidate)
            search.n_swaps += 1
        memcpy(search.removal, state.removal, state.k * sizeof(double))


cdef void make_best_exchange(Team* team, Search* search, double best) noexcept nogil:
    """As in R: of the best exchanges, that of the lowest candidate and then the lowest medoid."""
    cdef State* state = &search.state
    cdef const LossTable* table = &search.table
    cdef double bar = best - tie_width(state.loss)
    cdef intp pair[2]
    cdef intp j = 0, slot = -1, s
    while state.is_medoid[j] or not search.profits[j] >= bar:
        j += 1
    if search.all_loaded:
        try_candidate(team, search, j)
        return
    slot = <intp>search.slots[j]
    for s in range(state.n_fixed, state.k):
        if state.medoids[s] < state.medoids[slot] and (
            state.loss - (table.shared[j] + table.by_slot[s * table.stride + j]) >= bar
        ):
            slot = s
    pair[0], pair[1] = j, state.medoids[slot]
    load_lists(team, &state.lists, listing(pair, 2))
    if not team.status and true_profit(team, state, slot, j) > tie_width(state.loss) / 2:
        exchange(team, state, slot, j)
        search.n_swaps += 1


cdef inline double rank_of(const Search* search, intp candidate) noexcept nogil:
    """Negative if it helps. Coarse, since the rounding of a profit differs by memory layout."""
    cdef double tie = tie_width(search.state.loss)
    return -ceil((search.profits[candidate] - tie) / (1e4 * tie))


cdef Picks draw_up_shortlist(
    Team* team, const Search* search, Picks candidates, intp depth
) noexcept nogil:
    """Each cluster's medoid and its `depth` most promising candidates, in ascending order.

    The best overall would be near copies of one another, of which only one can be taken.
    """
    cdef const State* state = &search.state
    cdef intp p, j, home, place, count = 0
    cdef Ranked* tops = <Ranked*>allocate(team, depth * state.k, sizeof(Ranked))
    cdef intp* sizes = <intp*>allocate_zeros(team, state.k, sizeof(intp))
    cdef char* chosen = <char*>allocate_zeros(team, candidates.count, 1)
    cdef intp* shortlist = <intp*>allocate(team, (depth + 1) * state.k + 1, sizeof(intp))
    cdef double key
    cdef Ranked* top
    if team.status:
        return span(0, 0)
    for p in range(candidates.count):
        j = pick(candidates, p)
        if state.is_medoid[j]:
            continue
        home = state.standings[j].slot if state.source.same_points else <intp>search.slots[j]
        top, place, key = tops + home * depth, sizes[home], rank_of(search, j)
        if place == depth:
            place -= 1
            if not key < top[place].key:
                continue
            chosen[top[place].index] = False
        else:
            sizes[home] += 1
        while place and key < top[place - 1].key:
            top[place] = top[place - 1]
            place -= 1
        top[place], chosen[p] = Ranked(key, p), True
    for p in range(candidates.count):
        shortlist[count] = pick(candidates, p)
        count += chosen[p] | state.is_medoid[pick(candidates, p)]
    release(team, tops)
    release(team, sizes)
    release(team, chosen)
    return listing(shortlist, count)


cdef void try_helpful(Team* team, Search* search, Picks candidates) noexcept nogil:
    """Take exchanges as they come (Schubert and Rousseeuw 2021), the most promising first."""
    cdef Ranked* helpful = <Ranked*>allocate(team, candidates.count, sizeof(Ranked))
    cdef intp p, count = 0
    if team.status:
        return
    for p in range(candidates.count):
        helpful[count] = Ranked(rank_of(search, pick(candidates, p)), pick(candidates, p))
        count += helpful[count].key < 0
    sort_ranked(helpful, count)
    for p in range(count):
        if p % 16 == 0 and stopped(team.caller):
            break
        try_candidate(team, search, helpful[p].index)
    release(team, helpful)


cdef void exhaust_shortlist(
    Team* team, Search* search, Picks candidates, intp depth, bint weighed
) noexcept nogil:
    """Exchange among the best of the candidates until none of those helps.

    A long shortlist is worked through shorter ones. `weighed` says that the profits are exact.
    """
    cdef State* state = &search.state
    cdef Picks shortlist = draw_up_shortlist(team, search, candidates, depth)
    cdef intp version = -1
    if state.lists.loaded.count == 0:
        load_lists(team, &state.lists, shortlist)
    while state.version != version and not team.status:
        if not weighed:
            weigh_all(team, search, shortlist)
        version, weighed = state.version, False
        if depth >= 4:
            exhaust_shortlist(team, search, shortlist, depth // 3, True)
        else:
            try_helpful(team, search, shortlist)
