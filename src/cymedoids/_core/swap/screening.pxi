# Finding every candidate's profit: by the loss table, or by everybody's neighbour lists.

cdef double MOST_BYTES = 2.0 ** 29  # beyond this, the smaller of table and lists is taken
cdef double BYTES_PER_NEIGHBOUR = 16
cdef double DENSEST_LISTS = 0.06    # a listed pair costs as much as many pairs in the table


cdef bint lists_pay(Team* team, const Search* search) noexcept nogil:
    cdef const State* state = &search.state
    cdef double pairs = <double>state.source.n_points * state.source.n_candidates
    cdef double table_bytes = 8.0 * state.k * state.source.n_candidates, density
    if search.classic and table_bytes <= MOST_BYTES:
        return False  # its one exchange a round changes few rows of the table
    if pairs <= (1e6 if state.k >= 12 else 1e4):
        return True  # in a small job, reading shortlists round after round costs more
    if state.k < 2 / DENSEST_LISTS:
        return False
    density = sampled_density(team, &state.lists)
    if max(table_bytes, density * pairs * BYTES_PER_NEIGHBOUR) > MOST_BYTES:
        return density * pairs * BYTES_PER_NEIGHBOUR < table_bytes
    return density < DENSEST_LISTS


cdef struct Weighing:
    Search* search
    Picks candidates
    intp width


cdef void weigh_some(void* job, intp task, Worker* worker) noexcept nogil:
    cdef Weighing* each = <Weighing*>job
    cdef const State* state = &each.search.state
    cdef Picks candidates = part(each.candidates, task * each.width, each.width)
    cdef double* removal = <double*>scratch(worker, TASK_BUFFER, state.k * sizeof(double))
    cdef intp p, j
    if stopped(worker):
        return
    memcpy(removal, state.removal, state.k * sizeof(double))
    for p in range(candidates.count):
        j = pick(candidates, p)
        each.search.profits[j] = 0
        if not state.is_medoid[j]:
            each.search.profits[j] = weigh_candidate(state, j, removal, NULL)


cdef void weigh_all(Team* team, Search* search, Picks candidates) noexcept nogil:
    """Find the profits of loaded candidates."""
    cdef double nanoseconds = 20 + 6.0 * search.source.n_points / search.state.k
    cdef Weighing job = Weighing(search, candidates, 1 + <intp>(30e3 / nanoseconds))
    run(
        team, weigh_some, &job, ceil_div(candidates.count, job.width),
        candidates.count * nanoseconds,
    )


cdef void load_all_if_sparse(Team* team, Search* search) noexcept nogil:
    """Change from the table to the lists, once the medoids are good enough to make them short."""
    cdef State* state = &search.state
    tighten_radii(state)
    search.all_loaded = lists_pay(team, search)
    if search.all_loaded:
        if search.table.shared != NULL:
            close_table(team, &search.table)
        if not load_with_pruning(team, state):
            load_lists(team, &state.lists, span(0, search.source.n_candidates))


cdef double screen(Team* team, Search* search, intp thinning) noexcept nogil:
    """Find each candidate's profit, and return the largest."""
    cdef State* state = &search.state
    cdef intp m = search.source.n_candidates, j
    cdef double best = 0
    if search.all_loaded:
        weigh_all(team, search, span(0, m))
    else:
        if search.table.shared == NULL:
            search.table = open_table(team, search.source, state.k)
        catch_up(team, &search.table, state.standings, state.loss, thinning)
        best_exchanges(team, &search.table, state.n_fixed, search.profits, search.slots)
    if team.status:
        return 0
    for j in range(m):
        if search.all_loaded:
            search.slots[j] = j % state.k  # any spread will do for the shortlist
        else:
            search.profits[j] = state.loss - search.profits[j]
        if state.is_medoid[j]:
            search.profits[j] = 0
        best = max(best, search.profits[j])
    return best
