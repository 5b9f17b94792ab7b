"""Exchange medoids for other candidates until no exchange helps.

A round first screens every candidate, on all the threads, by the loss table or, where they are
sparse enough, by everybody's neighbour lists. Classic PAM then makes the best exchange; the eager
search makes all that it finds among a shortlist. Each is confirmed from the distances first, and
only a screening that finds nothing counts as convergence.
"""

from libc.math cimport INFINITY, ceil
from libc.stdint cimport int64_t
from libc.string cimport memcpy

from cymedoids._core.assignment cimport assign
from cymedoids._core.clustering cimport PAM
from cymedoids._core.dispatch cimport kernels
from cymedoids._core.kernels.table cimport listing, span
from cymedoids._core.ordering cimport Ranked, sort_indices, sort_ranked, tie_width
from cymedoids._core.platform cimport ceil_div, intp
from cymedoids._core.sums cimport distance_sums
from cymedoids._core.swap.lists cimport load_lists, sampled_density
from cymedoids._core.swap.state cimport (
    State,
    exchange,
    open_state,
    recount,
    tighten_radii,
    true_profit,
    weigh_candidate,
    write_labels,
)
from cymedoids._core.swap.table cimport (
    LossTable,
    best_exchanges,
    catch_up,
    close_table,
    open_table,
)
from cymedoids._core.team cimport (
    TASK_BUFFER,
    Worker,
    allocate,
    allocate_zeros,
    memory_mark,
    release_since,
    report,
    run,
    scratch,
    stopped,
)

cdef enum:
    SCREEN_WIDTH = 128
    SHORTLIST_DEPTH = 8

cdef double MOST_BYTES = 2.0 ** 29  # beyond this, the smaller of table and lists is taken
cdef double BYTES_PER_NEIGHBOUR = 16
cdef double DENSEST_LISTS = 0.07


cdef struct Search:
    State state
    bint classic
    bint all_loaded
    LossTable table
    double* profits  # by candidate
    double* slots    # by candidate: the slot that it would take, if the table was used
    double* removal  # a copy of the state's to work in
    intp n_swaps


cdef bint lists_pay(Team* team, const Search* search) noexcept nogil:
    cdef const State* state = &search.state
    cdef double pairs = <double>state.source.n_points * state.source.n_candidates
    cdef double table_bytes = 8.0 * state.k * state.source.n_candidates, density
    if search.classic and table_bytes <= MOST_BYTES:
        return False  # its one exchange a round changes few rows of the table
    if pairs <= 1e4:
        return True
    if state.k < 2 / DENSEST_LISTS:
        return False
    density = sampled_density(team, &state.lists)
    if max(table_bytes, density * pairs * BYTES_PER_NEIGHBOUR) > MOST_BYTES:
        return density * pairs * BYTES_PER_NEIGHBOUR < table_bytes
    return density < DENSEST_LISTS


cdef void screen_by_lists(void* job, intp task, Worker* worker) noexcept nogil:
    cdef Search* search = <Search*>job
    cdef const State* state = &search.state
    cdef double* removal = <double*>scratch(worker, TASK_BUFFER, state.k * sizeof(double))
    cdef intp j
    if stopped(worker):
        return
    memcpy(removal, state.removal, state.k * sizeof(double))
    for j in range(task * SCREEN_WIDTH, min((task + 1) * SCREEN_WIDTH, state.source.n_candidates)):
        search.profits[j], search.slots[j] = weigh_candidate(state, j, removal, NULL), j % state.k


cdef double screen(Team* team, Search* search) noexcept nogil:
    """Find each candidate's profit, and return the largest."""
    cdef State* state = &search.state
    cdef Source* source = state.source
    cdef intp m = source.n_candidates, j
    cdef double best = 0
    if not search.all_loaded:
        tighten_radii(state)
        if lists_pay(team, search):
            if search.table.shared != NULL:
                close_table(team, &search.table)
            load_lists(team, &state.lists, span(0, m))
            search.all_loaded = True
        elif search.table.shared == NULL:
            search.table = open_table(team, source, state.k)

    if search.all_loaded:
        run(
            team, screen_by_lists, search, ceil_div(m, SCREEN_WIDTH),
            m * (10 + 4.0 * source.n_points / state.k),
        )
    else:
        catch_up(team, &search.table, state.standings, state.loss)
        best_exchanges(team, &search.table, state.n_fixed, search.profits, search.slots)
    if team.status:
        return 0
    for j in range(m):
        if state.is_medoid[j]:
            search.profits[j] = -INFINITY
        elif not search.all_loaded:
            search.profits[j] = state.loss - search.profits[j]
        best = max(best, search.profits[j])
    return best


cdef intp try_candidate(Team* team, Search* search, intp candidate) noexcept nogil:
    """Make the candidate's best exchange if it helps. Returns the medoid that left, or -1."""
    cdef State* state = &search.state
    cdef double tie = tie_width(state.loss)
    cdef intp slot = -1, leaving
    if weigh_candidate(state, candidate, search.removal, &slot) <= tie or slot < 0:
        return -1
    if not true_profit(state, slot, candidate) > tie:
        return -1
    leaving = state.medoids[slot]
    exchange(team, state, slot, candidate)
    memcpy(search.removal, state.removal, state.k * sizeof(double))
    search.n_swaps += 1
    return leaving


cdef void load_with_medoids(
    Team* team, Search* search, const Ranked* shortlist, intp count
) noexcept nogil:
    cdef State* state = &search.state
    cdef intp* candidates
    cdef intp p
    if search.all_loaded:
        return
    candidates = <intp*>allocate(team, count + state.k, sizeof(intp))
    if candidates == NULL:
        return
    for p in range(count):
        candidates[p] = shortlist[p].index
    memcpy(candidates + count, state.medoids, state.k * sizeof(intp))
    sort_indices(candidates, count + state.k)
    load_lists(team, &state.lists, listing(candidates, count + state.k))


cdef void make_best_exchange(Team* team, Search* search, double best) noexcept nogil:
    """As in R: of the best exchanges, that of the lowest candidate and then the lowest medoid."""
    cdef State* state = &search.state
    cdef const LossTable* table = &search.table
    cdef double bar = best - tie_width(state.loss)
    cdef intp pair[2]
    cdef intp j = 0, slot = -1, s
    while not search.profits[j] >= bar:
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
    if not team.status and true_profit(state, slot, j) > tie_width(state.loss) / 2:
        exchange(team, state, slot, j)
        search.n_swaps += 1


cdef intp draw_up_shortlist(
    const Search* search, intp depth, Ranked* shortlist, intp* sizes
) noexcept nogil:
    """The `depth` most promising candidates of each cluster, best first.

    The best overall would be near copies of one another, of which only one can be taken.
    """
    cdef const State* state = &search.state
    cdef double tie = tie_width(state.loss), key
    cdef intp j, home, place, count = 0
    cdef Ranked* best
    for j in range(state.source.n_candidates):
        if state.is_medoid[j]:
            continue
        home = state.standings[j].slot if state.source.same_points else <intp>search.slots[j]
        # Coarse keys keep rounding, which differs between memory layouts, out of the order.
        key = -ceil((search.profits[j] - tie) / (1e4 * tie))
        best, place = shortlist + home * depth, sizes[home]
        if place == depth:
            place -= 1
            if not key < best[place].key:
                continue
        else:
            sizes[home] += 1
        while place and key < best[place - 1].key:
            best[place] = best[place - 1]
            place -= 1
        best[place] = Ranked(key, j)
    for home in range(state.k):
        for place in range(sizes[home]):
            shortlist[count] = shortlist[home * depth + place]
            count += 1
    sort_ranked(shortlist, count)
    return count


cdef void make_good_exchanges(Team* team, Search* search) noexcept nogil:
    """Go round a shortlist, taking every exchange that helps (Schubert and Rousseeuw 2021)."""
    cdef State* state = &search.state
    cdef intp depth = SHORTLIST_DEPTH, count, p = 0, fruitless = 0, leaving
    cdef Ranked* shortlist = <Ranked*>allocate(team, depth * state.k, sizeof(Ranked))
    cdef intp* sizes = <intp*>allocate_zeros(team, state.k, sizeof(intp))
    if team.status:
        return
    count = draw_up_shortlist(search, depth, shortlist, sizes)
    load_with_medoids(team, search, shortlist, count)
    while fruitless < count and not team.status:
        leaving = try_candidate(team, search, shortlist[p].index)
        fruitless += 1
        if leaving >= 0:
            shortlist[p].index, fruitless = leaving, 1
        p = (p + 1) % count
        if p % 16 == 0:
            stopped(team.caller)


cdef void find_single_medoid(Team* team, Source* source, Clustering* result) noexcept nogil:
    """With one medoid there is no second nearest, and one exchange reaches the optimum."""
    cdef double* totals = <double*>allocate(team, source.n_candidates, sizeof(double))
    cdef double bar
    cdef intp j = 0
    distance_sums(team, source, totals)
    if team.status:
        return
    bar = totals[kernels.first_smallest(totals, False, source.n_candidates)]
    bar += tie_width(bar)
    if totals[result.medoids[0]] > bar:
        while totals[j] > bar:
            j += 1
        result.medoids[0] = j
        result.n_swaps += 1
    result.n_iter += 1


cdef void run_rounds(
    Team* team, Search* search, const Options* options, Clustering* result
) noexcept nogil:
    cdef State* state = &search.state
    cdef intp swaps_before
    cdef int64_t mark
    cdef double best
    while not team.status and not result.converged and result.n_iter != options.max_iter:
        recount(state)
        report(team, "swap", result.n_iter, 0, state.loss)
        swaps_before = search.n_swaps
        best = screen(team, search) if state.loss > 0 else 0
        if best > tie_width(state.loss):
            mark = memory_mark(team)
            memcpy(search.removal, state.removal, state.k * sizeof(double))
            if search.classic:
                make_best_exchange(team, search, best)
            else:
                make_good_exchanges(team, search)
            if not search.all_loaded:
                release_since(team, mark)
        if not team.status:
            result.n_iter += 1
            result.converged = search.n_swaps == swaps_before


cdef void swap_search(
    Team* team, Source* source, const Options* options, Clustering* result
) noexcept nogil:
    """Improve `result.medoids`, and fill in the labels and the loss unless it is stopped."""
    cdef int64_t mark = memory_mark(team)
    cdef intp k = options.n_clusters
    cdef Search search
    if k == options.n_fixed or k == source.n_candidates or k == 1:
        if k > options.n_fixed and k == 1:
            find_single_medoid(team, source, result)
        sort_indices(result.medoids + options.n_fixed, k - options.n_fixed)
        result.loss = assign(team, source, listing(result.medoids, k), result.labels)
        result.converged = not team.status
    else:
        search.state = open_state(team, source, result.medoids, k, options.n_fixed)
        search.classic, search.all_loaded = options.method == PAM, False
        search.table.shared, search.n_swaps = NULL, 0
        search.profits = <double*>allocate(team, source.n_candidates, sizeof(double))
        search.slots = <double*>allocate(team, source.n_candidates, sizeof(double))
        search.removal = <double*>allocate(team, k, sizeof(double))
        run_rounds(team, &search, options, result)
        result.n_swaps += search.n_swaps
        if not team.status:
            result.loss = write_labels(team, &search.state, result.labels)
    release_since(team, mark)
