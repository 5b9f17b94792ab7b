"""The engine for many medoids: it screens each candidate by its neighbour list, on a swap state."""

from libc.stdint cimport uint64_t

from cymedoids._core.assignment cimport find_nearest, settle_labels
from cymedoids._core.runtime.ordering cimport Ranked, sort_indices, sort_ranked
from cymedoids._core.runtime.platform cimport ceil_div, intp
from cymedoids._core.runtime.rng cimport random_fraction
from cymedoids._core.runtime.team cimport (
    TASK_BUFFER,
    Team,
    Worker,
    allocate,
    release,
    report,
    run,
    scratch,
    stopped,
)
from cymedoids._core.runtime.views cimport copy, flag, new_doubles, new_indices, view
from cymedoids._core.simd.table cimport Picks, listing, part, pick, span
from cymedoids._core.solvers.clustering cimport PAM, Clustering
from cymedoids._core.solvers.swap.crowds cimport bar_crowds, list_central, list_helpful
from cymedoids._core.solvers.swap.job cimport (
    LATE_LISTS,
    LISTS,
    PRUNING,
    TABLE,
    allows,
    needs_round,
    uses,
)
from cymedoids._core.solvers.swap.known cimport Known
from cymedoids._core.solvers.swap.lists cimport Lists, choose_listed, is_outgrown, sampled_density
from cymedoids._core.solvers.swap.pruning cimport can_prune, pruning_pays, share_after_pruning
from cymedoids._core.solvers.swap.remote cimport find_remote_group
from cymedoids._core.solvers.swap.solution cimport (
    NOT_LISTED,
    Solution,
    draw_up_shortlist,
    most_profitable,
    open_solution,
    rank_of,
)
from cymedoids._core.solvers.swap.state cimport (
    FEWEST_MEDOIDS,
    SwapState,
    is_usable,
    load_state,
    open_state,
    recount,
    require_known,
    try_candidate,
    weigh,
)
from cymedoids._core.source.base cimport all_candidates, all_points, picks_of

cdef enum:
    # A shortlist has the best few of each cluster: at first twice the mean size, then a sixth.
    OPENING_DEPTH_PER_MEMBER = 2
    MEMBERS_PER_DEPTH = 6
    LEAST_DEPTH = 2
    MOST_DEPTH = 64
    TRIES_PER_POLL = 16

# What an engine takes for each point, in list items, as measured where the two are as fast.
cdef double KNOWN_MEDOIDS_ITEMS = 280
cdef double FLOAT_SLOT_ITEMS = 13
cdef double DOUBLE_SLOT_ITEMS = 20

cdef double MOST_BYTES = 750e6  # beyond this, the smaller of table and lists is taken
cdef double BYTES_PER_ITEM = 16
cdef double COLUMNS_PER_SLOT = 4  # that the table's engine holds, for a large k
cdef double LISTED_SHARE = 0.25   # of the candidates, where lists of all would be too large
cdef double WELL_PRUNED = 0.2     # the share of distances at which the others are cheap to weigh

cdef double CANDIDATE_NANOSECONDS = 20
cdef double MEMBER_NANOSECONDS = 6  # for each point of a mean cluster, when one is weighed
cdef double TASK_NANOSECONDS = 30e3

cdef struct Screening:
    SwapState* state
    Picks candidates
    intp since
    intp width


cdef void screen_some(void* job, intp task, Worker* worker) noexcept nogil:
    cdef Screening* each = <Screening*>job
    cdef const SwapState* state = each.state
    cdef const Solution* solution = &state.solution
    cdef Picks candidates = part(each.candidates, task * each.width, each.width)
    cdef intp k = solution.k, p, j
    cdef double[::1] removal = view(<double*>scratch(worker, TASK_BUFFER, k * sizeof(double)), k)
    cdef double[::1] profits = view(solution.profits, solution.source.n_candidates)
    if stopped(worker):
        return
    copy(removal, view(state.removal_losses, k))
    for p in range(candidates.count):
        j = pick(candidates, p)
        if solution.source.same_points and state.changed_at[solution.points[j].slot] < each.since:
            profits[j] = min(profits[j], 0.0)
        else:
            profits[j] = 0 if solution.barred[j] else weigh(state, j, removal, NULL)


cdef void screen(SwapState* state, Picks candidates, intp since) noexcept nogil:
    """Find their profits. One whose cluster has not changed since that version has none."""
    cdef double members = <double>state.lists.source.n_points / state.solution.k
    cdef double nanoseconds = CANDIDATE_NANOSECONDS + MEMBER_NANOSECONDS * members
    cdef intp width = 1 + <intp>(TASK_NANOSECONDS / nanoseconds)
    cdef Screening job = Screening(state, candidates, since, width)
    nanoseconds *= candidates.count
    run(state.team, screen_some, &job, ceil_div(candidates.count, width), nanoseconds)


cdef void try_helpful(SwapState* state, Picks candidates) noexcept nogil:
    """Take exchanges as they come, as FasterPAM does, but in an order that ignores the rows'."""
    cdef Ranked* helpful = <Ranked*>allocate(state.team, candidates.count, sizeof(Ranked))
    cdef intp p, j, count = 0
    cdef uint64_t seed
    if state.team.status:
        return
    for p in range(candidates.count):
        seed = j = pick(candidates, p)
        helpful[count] = Ranked(random_fraction(&seed), j)
        count += rank_of(state.solution.profits[j], state.solution.loss) < 0
    sort_ranked(helpful, count)
    for p in range(count):
        if p % TRIES_PER_POLL == 0 and stopped(state.team.caller):
            break
        try_candidate(state, helpful[p].index)
    release(state.team, helpful)


cdef void exchange_eagerly(SwapState* state) noexcept nogil:
    """Exchange among the best of the candidates until none of those helps.

    The first round tries many candidates once instead. In few dimensions, a start from the best
    alone ends up to 0.5% higher.
    """
    cdef intp m = state.lists.source.n_candidates, k = state.solution.k, version = state.version
    cdef bint opening = state.n_swaps == 0
    cdef intp depth = OPENING_DEPTH_PER_MEMBER * m // k if opening else m // k // MEMBERS_PER_DEPTH
    cdef Picks shortlist = draw_up_shortlist(
        state.team, &state.solution, view(state.solution.profits, m), span(0, m),
        max(<intp>LEAST_DEPTH, min(depth, <intp>MOST_DEPTH)),
    )
    try_helpful(state, shortlist)
    while not opening and state.version != version and is_usable(state):
        screen(state, shortlist, version)
        version = state.version
        try_helpful(state, shortlist)
    release(state.team, shortlist.listed)


cdef bint run_round(SwapState* state, bint classic) noexcept nogil:
    """Among the listed candidates. Returns whether anything changed."""
    cdef double bar
    if classic:
        require_known(state, 1)  # so that no exchange is overrated
    if not is_usable(state):
        return False
    recount(state)
    if not state.solution.loss > 0:
        return False
    screen(state, all_candidates(state.lists.source), 0)
    cdef intp version = state.version, best = most_profitable(&state.solution, &bar)
    if best >= 0 and classic:
        try_candidate(state, best)
    elif best >= 0:
        exchange_eagerly(state)
    return state.version != version


cdef double write_labels(SwapState* state, intp[::1] labels) noexcept nogil:
    """Sort the free medoids, and give the labels and the loss as `assign` would.

    So a point between two medoids goes to the lower row, as in R. This ends the state's use.
    """
    cdef Team* team = state.team
    cdef Solution* solution = &state.solution
    cdef intp n = labels.shape[0], k = solution.k, n_tied = 0, slot, point, p
    cdef intp[::1] medoids = view(solution.medoids, k), new_slots = new_indices(team, k)
    cdef intp[::1] tied = new_indices(team, n), tied_labels = new_indices(team, n)
    cdef double[::1] costs = new_doubles(team, n), tied_costs = new_doubles(team, n)
    cdef Ranked* order = <Ranked*>allocate(team, k, sizeof(Ranked))
    cdef const Known* known
    if team.status:
        return 0
    for slot in range(k):
        order[slot] = Ranked(medoids[slot], slot)
    sort_ranked(order + solution.n_fixed, k - solution.n_fixed)
    for slot in range(k):
        medoids[slot], new_slots[order[slot].index] = <intp>order[slot].key, slot
    for point in range(n):
        known, tied[n_tied] = &state.known[point], point
        labels[point], costs[point] = new_slots[known.slots[0]], known.distances[0]
        n_tied += known.distances[0] >= known.distances[1]
    find_nearest(
        team, solution.source, listing(&tied[0], n_tied), picks_of(medoids), tied_labels, tied_costs
    )
    if team.status:
        return 0
    for p in range(n_tied):
        labels[tied[p]] = tied_labels[p]
    return settle_labels(solution.source, picks_of(medoids), labels, costs)


cdef bint lists_pay(const SwapJob* job, double length) noexcept nogil:
    """If each point is in `length` lists. They cost in proportion to that, and the table to k."""
    cdef intp k = job.options.n_clusters, n = job.source.n_points
    cdef double table_bytes = sizeof(double) * (job.source.n_candidates + COLUMNS_PER_SLOT * n) * k
    cdef double list_bytes = length * n * BYTES_PER_ITEM
    cdef double slot_items = FLOAT_SLOT_ITEMS if job.source.single else DOUBLE_SLOT_ITEMS
    if k < FEWEST_MEDOIDS or not allows(job, LISTS):
        return False
    if not allows(job, TABLE):
        return True
    if job.options.method == PAM:  # its one exchange a round changes few rows of the table
        return table_bytes > 2 * MOST_BYTES and list_bytes < table_bytes
    if max(table_bytes, list_bytes) > MOST_BYTES:
        return list_bytes < table_bytes
    return KNOWN_MEDOIDS_ITEMS + length < k * slot_items


cdef bint lists_may_pay(const SwapJob* job) noexcept nogil:
    """At the least length that is likely."""
    return lists_pay(job, <double>job.source.n_candidates / job.options.n_clusters)


cdef bint plan_lists(SwapJob* job, SwapState* state) noexcept nogil:
    """Choose the candidates that get a list at once. Returns whether lists pay at all."""
    cdef Lists* lists = &state.lists
    cdef flag[::1] barred = view(state.solution.barred, job.source.n_candidates)
    cdef bint may_wait = job.options.method != PAM and job.source.same_points
    cdef uint64_t seed = 1
    cdef intp j
    may_wait &= allows(job, LATE_LISTS)
    if may_wait and bar_crowds(state) and uses(job, LATE_LISTS):
        choose_listed(job.team, lists, &barred[0])
    lists.density = sampled_density(job.team, lists, all_points(job.source), lists.listed)
    cdef double length = lists.density * lists.listed.count
    if lists_pay(job, length):
        return True
    if not (
        may_wait and can_prune(job.source)
        and length * job.source.n_points * BYTES_PER_ITEM > MOST_BYTES
        and lists_pay(job, length * LISTED_SHARE)
        and share_after_pruning(job.team, &state.solution, lists) < WELL_PRUNED
    ):
        return False
    for j in range(barred.shape[0]):
        if random_fraction(&seed) >= LISTED_SHARE and not barred[j]:
            barred[j] = NOT_LISTED
    choose_listed(job.team, lists, &barred[0])
    return uses(job, LATE_LISTS)


cdef Outcome search_by_lists(SwapJob* job) noexcept nogil:
    """A search on one loading of the lists. The memory that it takes is the team's."""
    cdef Team* team = job.team
    cdef Clustering* result = job.result
    cdef intp k = job.options.n_clusters, n_fixed = job.options.n_fixed
    sort_indices(view(result.medoids + n_fixed, k - n_fixed))  # to read them in memory order
    cdef Solution solution = open_solution(team, job.source, view(result.medoids, k), n_fixed)
    cdef SwapState state = open_state(team, job.mirror, solution)
    cdef intp n_eligible = state.lists.listed.count
    cdef bint changed, some_wait
    if team.status:
        return FINISHED
    if not (plan_lists(job, &state) and uses(job, LISTS)):
        return TOO_LONG
    if not job.is_warm_start:
        report(team, "swap", result.n_iter, 0, state.loss)
    some_wait = state.lists.listed.count < n_eligible
    load_state(&state, pruning_pays(team, &state.solution, &state.lists) and uses(job, PRUNING))

    while needs_round(job) and is_usable(&state):
        if not job.is_warm_start and result.n_iter:
            report(team, "swap", result.n_iter, 0, state.loss)
        if some_wait:
            list_central(&state)
        changed = run_round(&state, job.options.method == PAM)
        if some_wait and not changed and is_usable(&state) and list_helpful(&state):
            run_round(&state, False)
            changed = True
        if is_usable(&state):
            result.n_iter, result.converged = result.n_iter + 1, not changed
    result.n_swaps += state.n_swaps
    if not job.is_warm_start and is_usable(&state):
        find_remote_group(job, &state.solution)
        result.loss = write_labels(&state, view(result.labels, job.source.n_points))
    return OUTGROWN if is_outgrown(&state.lists) and not team.status else FINISHED
