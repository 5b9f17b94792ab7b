"""Rounds that screen every candidate by its neighbour list. One pass loads all the lists."""

from libc.math cimport NAN, isnan
from libc.stdint cimport uint64_t
from libc.string cimport memcpy

from cymedoids._core.runtime.ordering cimport Ranked, sort_indices, sort_ranked, tie_width
from cymedoids._core.runtime.platform cimport ceil_div, intp
from cymedoids._core.runtime.rng cimport random_fraction
from cymedoids._core.runtime.team cimport (
    TASK_BUFFER,
    Worker,
    allocate,
    release,
    report,
    run,
    scratch,
    stopped,
)
from cymedoids._core.runtime.views cimport view
from cymedoids._core.simd.table cimport Picks, part, pick, span
from cymedoids._core.solvers.clustering cimport PAM
from cymedoids._core.solvers.swap.shortlist cimport Screening, draw_up_shortlist, may_enter, rank_of
from cymedoids._core.solvers.swap.sparse.crowds cimport choose_listed, list_central, list_helpful
from cymedoids._core.solvers.swap.sparse.lists cimport (
    gather_listed,
    is_outgrown,
    load_lists,
    prepare_loading,
    sampled_density,
)
from cymedoids._core.solvers.swap.sparse.pruning cimport load_with_pruning
from cymedoids._core.solvers.swap.sparse.state cimport (
    State,
    exchange,
    learn_from_lists,
    open_state,
    recount,
    require_second,
    true_profit,
    weigh_candidate,
    write_labels,
)

cdef enum:
    DEPTH = 64  # of a shortlist
    FEWEST_MEDOIDS = 4  # that a state can have

cdef double MOST_BYTES = 750e6  # beyond this, the smaller of table and lists is taken
cdef double BYTES_PER_NEIGHBOUR = 16
cdef double UPKEEP = 280            # knowing a point's medoids costs as much as so many neighbours


cdef struct Search:
    State state
    Screening screening
    double* removal  # a copy of the state's to work in
    intp n_swaps


cdef inline bint can_go_on(const Team* team, const State* state) noexcept nogil:
    return not team.status and not is_outgrown(&state.lists)


cdef struct Weighing:
    Search* search
    Picks candidates
    intp since
    intp width


cdef void weigh_some(void* job, intp task, Worker* worker) noexcept nogil:
    cdef Weighing* each = <Weighing*>job
    cdef const State* state = &each.search.state
    cdef Picks candidates = part(each.candidates, task * each.width, each.width)
    cdef double* removal = <double*>scratch(worker, TASK_BUFFER, state.k * sizeof(double))
    cdef double* profits = each.search.screening.profits
    cdef intp p, j
    if stopped(worker):
        return
    memcpy(removal, state.removal, state.k * sizeof(double))
    for p in range(candidates.count):
        j = pick(candidates, p)
        if state.source.same_points and state.changed_at[state.standings[j].slot] < each.since:
            profits[j] = min(profits[j], 0.0)
        elif may_enter(&each.search.screening, j):
            profits[j] = weigh_candidate(state, j, removal, NULL)
        else:
            profits[j] = 0


cdef void weigh_all(Team* team, Search* search, Picks candidates, intp since) noexcept nogil:
    """A candidate whose cluster has not changed since that version is taken to be of no help."""
    cdef double nanoseconds = 20 + 6.0 * search.state.source.n_points / search.state.k
    cdef Weighing job = Weighing(search, candidates, since, 1 + <intp>(30e3 / nanoseconds))
    run(
        team, weigh_some, &job, ceil_div(candidates.count, job.width),
        candidates.count * nanoseconds,
    )


cdef void try_candidate(Team* team, Search* search, intp candidate) noexcept nogil:
    """Make the candidate's best exchange if it helps."""
    cdef State* state = &search.state
    cdef double tie = tie_width(state.loss), profit = NAN
    cdef intp slot = -1
    while isnan(profit) and can_go_on(team, state):
        if not weigh_candidate(state, candidate, search.removal, &slot) > tie or slot < 0:
            return
        profit = true_profit(team, state, slot, candidate)
        if profit > tie:
            exchange(team, state, slot, candidate)
            search.n_swaps += 1
        memcpy(search.removal, state.removal, state.k * sizeof(double))


cdef void try_helpful(Team* team, Search* search, Picks candidates) noexcept nogil:
    """Take exchanges as they come (Schubert and Rousseeuw 2021), whatever the rows' order."""
    cdef Ranked* helpful = <Ranked*>allocate(team, candidates.count, sizeof(Ranked))
    cdef intp p, j, count = 0
    cdef uint64_t seed
    if team.status:
        return
    for p in range(candidates.count):
        seed = j = pick(candidates, p)
        helpful[count] = Ranked(random_fraction(&seed), j)
        count += rank_of(&search.screening, j) < 0
    sort_ranked(helpful, count)
    for p in range(count):
        if p % 16 == 0 and stopped(team.caller):
            break
        try_candidate(team, search, helpful[p].index)
    release(team, helpful)


cdef void exchange_eagerly(Team* team, Search* search) noexcept nogil:
    """Exchange among the best of the candidates until none of those helps.

    The first round tries many candidates once instead. In few dimensions, a start from the best
    alone ends up to 0.5% higher.
    """
    cdef State* state = &search.state
    cdef intp m = state.source.n_candidates, version = state.version
    cdef bint opening = search.n_swaps == 0
    cdef intp depth = max(2, min(2 * m // state.k if opening else m // state.k // 6, <intp>DEPTH))
    cdef Picks shortlist = draw_up_shortlist(team, &search.screening, span(0, m), depth)
    try_helpful(team, search, shortlist)
    while not opening and state.version != version and can_go_on(team, state):
        weigh_all(team, search, shortlist, version)
        version = state.version
        try_helpful(team, search, shortlist)
    release(team, shortlist.listed)


cdef bint run_round(Team* team, Search* search, bint classic) noexcept nogil:
    """Returns whether anything changed."""
    cdef State* state = &search.state
    cdef const double* profits = search.screening.profits
    cdef intp m = state.source.n_candidates, version, j
    cdef double best = 0
    if classic:
        require_second(team, state)
    recount(state)
    version, search.screening.loss = state.version, state.loss
    if state.loss > 0:
        weigh_all(team, search, span(0, m), 0)
    for j in range(m if state.loss > 0 and not team.status else 0):
        best = max(best, profits[j])
    if not best > tie_width(state.loss):
        return False
    memcpy(search.removal, state.removal, state.k * sizeof(double))
    if classic:  # as in R: of the best exchanges, that of the lowest candidate
        j = 0
        while state.is_medoid[j] or not profits[j] >= best - tie_width(state.loss):
            j += 1
        try_candidate(team, search, j)
    else:
        exchange_eagerly(team, search)
    return state.version != version


cdef double table_bytes(const Source* source, intp k) noexcept nogil:
    """What the other search would take, for its table and its columns."""
    return 8.0 * k * (source.n_candidates + 4 * source.n_points)


cdef bint lists_pay(const Source* source, const Options* options, double density) noexcept nogil:
    """For each point, they cost in proportion to its neighbours, and the other search to k."""
    cdef intp k = options.n_clusters
    cdef double neighbours = density * source.n_candidates, table = table_bytes(source, k)
    cdef double lists = neighbours * source.n_points * BYTES_PER_NEIGHBOUR
    if k < FEWEST_MEDOIDS:
        return False
    if options.method == PAM:  # its one exchange a round changes few rows of the table
        return table > 2 * MOST_BYTES and lists < table
    if max(table, lists) > MOST_BYTES:
        return lists < table
    return UPKEEP + neighbours < k * (13 if source.single else 20)


cdef bint lists_may_pay(const Source* source, const Options* options) noexcept nogil:
    return lists_pay(source, options, 1.0 / options.n_clusters)  # the least density that is likely


cdef void run_rounds(
    Team* team, Search* search, const Options* options, Clustering* result
) noexcept nogil:
    cdef State* state = &search.state
    cdef bint changed
    while can_go_on(team, state) and not result.converged and result.n_iter != options.max_iter:
        if result.labels != NULL and result.n_iter:
            report(team, "swap", result.n_iter, 0, state.loss)
        list_central(team, state)
        changed = run_round(team, search, options.method == PAM)
        if not changed and can_go_on(team, state) and list_helpful(team, state):
            run_round(team, search, False)
            changed = True
        if can_go_on(team, state):
            result.n_iter += 1
            result.converged = not changed
    result.n_swaps += search.n_swaps
    if result.labels != NULL and can_go_on(team, state):
        result.loss = write_labels(team, state, result.labels)


cdef Outcome search_by_lists(
    Team* team, Source* source, Source* guide, const Options* options, Clustering* result
) noexcept nogil:
    """A search on one loading of the lists. The memory that it takes is the team's."""
    cdef intp k = options.n_clusters, m = source.n_candidates, j
    cdef uint64_t seed = 1
    cdef double share
    cdef Search search
    cdef State* state = &search.state
    sort_indices(
        view(result.medoids + options.n_fixed, k - options.n_fixed)
    )  # read in memory order
    search.state = open_state(team, guide, result.medoids, k, options.n_fixed)
    search.removal, search.n_swaps = <double*>allocate(team, k, sizeof(double)), 0
    search.screening = Screening(
        k, 0, <double*>allocate(team, m, sizeof(double)),
        <double*>allocate(team, m, sizeof(double)),
        state.is_medoid, state.lists.is_listed, source, state.standings,
    )
    if team.status:
        return FINISHED
    choose_listed(team, state, options.method != PAM)
    if team.status:
        return FINISHED
    state.lists.density = sampled_density(
        team, &state.lists, span(0, source.n_points), state.lists.listed
    )
    share = state.lists.density * state.lists.listed.count / m
    if not lists_pay(source, options, share):
        if not (
            options.method != PAM
            and share * m * source.n_points * BYTES_PER_NEIGHBOUR > MOST_BYTES
            and lists_pay(source, options, share / 4)
            and load_with_pruning(team, state, True)
        ):
            return TOO_LONG
        for j in range(m):  # where pruning makes it cheap to weigh them without lists
            if random_fraction(&seed) >= 0.25 and not state.is_medoid[j]:
                state.lists.is_listed[j] = False
        gather_listed(team, &state.lists)
    for j in range(m):
        search.screening.slots[j] = j % k  # any spread will do for the shortlist
    if result.labels != NULL:
        report(team, "swap", result.n_iter, 0, state.loss)
    state.lists.source = source
    prepare_loading(team, &state.lists)
    if not load_with_pruning(team, state, False):
        load_lists(team, &state.lists)
    if not team.status:
        learn_from_lists(team, state)
    run_rounds(team, &search, options, result)
    return OUTGROWN if is_outgrown(&state.lists) and not team.status else FINISHED
