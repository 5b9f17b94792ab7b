"""Find the optimum and prove it, by branch and bound on a Lagrangian bound.

Every decision depends on counted work, never on the clock or the number of threads, so only
`time_limit` can make two runs differ.
"""

from cpython.pyport cimport PY_SSIZE_T_MAX
from libc.float cimport DBL_EPSILON, DBL_MAX
from libc.math cimport INFINITY, ceil, fabs, nextafter
from libc.stdint cimport int8_t, int32_t, int64_t, uint64_t
from libc.string cimport memcpy, memset

from cymedoids._core.assignment cimport assign
from cymedoids._core.clustering cimport SWAP
from cymedoids._core.dispatch cimport kernels
from cymedoids._core.distance cimport (
    Panel,
    Tile,
    close_panel,
    fetch,
    note_full_pass,
    open_panel,
    subset,
    task_columns,
    tile_rows,
    weight_of,
)
from cymedoids._core.kernels.table cimport SELECT_SLACK, Picks, listing, part, pick, span, value_at
from cymedoids._core.ordering cimport Ranked, sort_indices, sort_ranked
from cymedoids._core.platform cimport ceil_div, intp, real
from cymedoids._core.rng cimport random_fraction
from cymedoids._core.swap.search cimport swap_search
from cymedoids._core.team cimport (
    Worker,
    allocate,
    allocate_zeros,
    memory_mark,
    release,
    release_since,
    report,
    run,
    stopped,
)

include "arrays.pxi"
include "scan.pxi"
include "lists.pxi"
include "incumbent.pxi"
include "relaxation.pxi"
include "ascent.pxi"
include "prices.pxi"
include "screening.pxi"
include "tree.pxi"

cdef enum:
    BATCH = 8  # nodes that are bounded side by side, however many threads there are
    ENTRIES_PER_POINT = 160
    LEAST_ENTRIES = 1 << 20

# A unit of work is about one list entry read.
cdef double BASE_BUDGET = 3e9
cdef double BUDGET_PER_COST = 40
cdef double SWAP_SHARE = 0.15

cdef struct Search:
    Team* team
    Incumbent best
    CostLists lists
    Margins margins
    Tree tree
    Relaxation root
    Relaxation batch[<int>BATCH]
    bint all_listed      # every candidate that the root has not closed
    intp* columns        # room for a list of candidates
    double* recent_use   # by candidate
    double discarded     # a bound on all that has been dropped
    intp n_nodes
    intp most_nodes
    double work
    double budget
    double next_relist   # the work at which caps may be raised again


cdef inline bint can_go_on(Search* search) noexcept nogil:
    return search.work + search.best.work < search.budget and not stopped(search.team.caller)


cdef void survey_candidates(Search* search, Relaxation* r) noexcept nogil:
    """Drop the lists, and find the gain at `r`'s prices of all that the root has not closed."""
    cdef intp j, count = 0
    for j in range(r.n_candidates):
        search.columns[count] = j
        count += search.root.status[j] != CLOSED
    search.work += survey(
        search.team, &search.lists, listing(search.columns, count), r.prices, r.gains
    )


cdef double urgency(Search* search, const Relaxation* r, intp j) noexcept nogil:
    """Lower comes first. Candidates that were in use stay, or the lists would go round in circles."""
    search.recent_use[j] = max(search.recent_use[j] / 2, r.usage[j])
    if r.status[j] != FREE:
        return -INFINITY if r.status[j] == OPEN else INFINITY
    return -DBL_MAX * search.recent_use[j] if search.recent_use[j] > 0.003 else -r.gains[j]


cdef void list_candidates(Search* search, const Relaxation* r) noexcept nogil:
    """After a survey, list as many candidates as there is room for."""
    cdef intp room = max(<intp>LEAST_ENTRIES, <intp>ENTRIES_PER_POINT * r.n_points)
    cdef intp j, count = 0, taken = 0
    cdef Ranked* ranked = <Ranked*>allocate(search.team, r.n_candidates, sizeof(Ranked))
    if search.team.status:
        return
    for j in range(r.k):
        search.recent_use[search.best.medoids[j]] = 1
    for j in range(r.n_candidates):
        if search.root.status[j] != CLOSED:
            ranked[count] = Ranked(urgency(search, r, j), j)
            count += 1
    sort_ranked(ranked, count)
    while taken < count:
        room -= search.lists.lengths[ranked[taken].index]
        if room < 0 and taken > 2 * r.k:
            break
        search.columns[taken] = ranked[taken].index
        taken += 1
    release(search.team, ranked)
    search.all_listed = taken == count
    search.work += fill_lists(search.team, &search.lists, search.columns, taken)


cdef void relist(Search* search, Relaxation* r) noexcept nogil:
    """Set the caps around `r`'s prices, bound it from the source itself, and make new lists."""
    move_caps(&search.margins, &search.lists, r.prices)
    survey_candidates(search, r)
    search.all_listed = False
    if search.team.status:
        return
    arrange(r, False)
    cdef double value = lagrangian(r, r.prices)
    r.bound = max(r.bound, value)
    if fix_by_gain(r, value):
        arrange(r, False)
    if not is_settled(r):
        list_candidates(search, r)
        arrange(r, True)


cdef void raise_caps(Search* search) noexcept nogil:
    """Lengthen the lists that all nodes share, with a small share of the work."""
    cdef double before = search.work
    move_caps(&search.margins, &search.lists, NULL)
    survey_candidates(search, &search.root)
    list_candidates(search, &search.root)
    search.next_relist = search.work + 4 * (search.work - before)


cdef void try_rounding(Search* search, Relaxation* r) noexcept nogil:
    round_usage(r)
    if capped_loss(&search.lists, r.order, r.k, r.trial) < search.best.loss:
        load_trial(&search.best, r.order)
        judge_trial(search.team, &search.best)


cdef void try_swapping(Search* search, Relaxation* r) noexcept nogil:
    """Swap from the rounded solution, among the candidates that the relaxation likes."""
    cdef bint* allowed = <bint*>allocate_zeros(search.team, r.n_candidates, sizeof(bint))
    cdef intp p, j
    if allowed == NULL:
        return
    round_usage(r)
    load_trial(&search.best, r.order)
    move_largest_to_front(r.order + r.k, r.n_ordered - r.k, r.gains, 2 * r.k)
    for p in range(r.n_ordered):
        j = r.order[p]
        allowed[j] = p < 3 * r.k or r.usage[j] > 0.01
    for p in range(r.k):
        allowed[search.best.medoids[p]] = True
    swap_among(search.team, &search.best, allowed)
    release(search.team, allowed)
    if not search.team.status:
        judge_trial(search.team, &search.best)


cdef void bound_with_all_threads(Search* search, Relaxation* r, const Pace* pace) noexcept nogil:
    """Alternate rounds of ascent with new lists, until the bound stalls."""
    cdef double earlier
    cdef intp stalls = 0
    r.worker, r.in_task, r.step_factor = search.team.caller, False, pace.first_factor
    relist(search, r)
    while not is_settled(r) and stalls < (2 if search.all_listed else 4) and can_go_on(search):
        earlier = r.bound
        ascend(r, pace)
        search.work, r.work = search.work + r.work, 0
        if r == &search.root and not is_settled(r) and not search.team.status:
            try_swapping(search, r)
        note_pressure(&search.margins, r)
        if (r.n_left_out or search.margins.any_pressing) and not is_settled(r):
            relist(search, r)
        stalls = stalls + 1 if has_stalled(r, earlier, pace) else 0
        report(search.team, "bound", search.n_nodes, 0, search.best.loss)


cdef void bound_in_task(void* job, intp task, Worker* worker) noexcept nogil:
    cdef Relaxation* r = &(<Search*>job).batch[task]
    cdef double earlier
    r.worker, r.in_task, r.step_factor = worker, True, NODE_PACE.first_factor
    arrange(r, True)
    while not is_settled(r) and not stopped(worker):
        earlier = r.bound
        ascend(r, &NODE_PACE)
        if has_stalled(r, earlier, &NODE_PACE):
            break


cdef void conclude(Search* search, Relaxation* r) noexcept nogil:
    """Take what a bounded node offers; then drop it or split it."""
    search.n_nodes += 1
    search.work, r.work = search.work + r.work, 0
    search.discarded = min(search.discarded, r.discarded)
    if not search.team.status and r.bound < search.best.cutoff:
        try_rounding(search, r)
        if not is_settled(r) and search.best.work < SWAP_SHARE * search.work:
            try_swapping(search, r)
    if search.team.status or r.bound >= search.best.cutoff:
        search.discarded = min(search.discarded, r.bound)
    elif not is_decided(r):
        note_pressure(&search.margins, r)
        branch(&search.tree, r)


cdef bint take_node(Search* search, Relaxation* r) noexcept nogil:
    """Load the next node that can still hold a better solution, if there is one."""
    while search.tree.count:
        pop(&search.tree, r)
        if r.bound < search.best.cutoff:
            memcpy(r.stride, search.root.stride, r.n_points * sizeof(double))
            r.least_stride = search.root.least_stride
            return True
        search.discarded = min(search.discarded, r.bound)
    return False


cdef void explore_batch(Search* search) noexcept nogil:
    cdef intp count = 0, b
    cdef intp most = min(<intp>BATCH if search.all_listed else 1, search.most_nodes - search.n_nodes)
    while count < most and take_node(search, &search.batch[count]):
        count += 1
    if search.all_listed:
        run(search.team, bound_in_task, search, count, 100e3 * count)
    elif count:
        bound_with_all_threads(search, &search.batch[0], &NODE_PACE)
    for b in range(count):
        conclude(search, &search.batch[b])


cdef void branch_and_bound(Search* search) noexcept nogil:
    cdef intp b
    bound_with_all_threads(search, &search.root, &ROOT_PACE)
    conclude(search, &search.root)
    for b in range(<intp>BATCH if search.tree.count else 0):
        open_relaxation(&search.batch[b], search.team, &search.lists, &search.best)
    while search.tree.count and search.n_nodes < search.most_nodes and can_go_on(search):
        if search.all_listed and search.margins.any_pressing and search.work > search.next_relist:
            raise_caps(search)
        explore_batch(search)
        report(search.team, "branch", search.n_nodes, 0, search.best.loss)


cdef void open_search(
    Search* search, Team* team, Source* source, const Options* options, const Clustering* start
) noexcept nogil:
    cdef intp c
    memset(search, 0, sizeof(Search))
    search.team, search.tree.team, search.tree.unit = team, team, start.loss
    search.discarded = search.budget = INFINITY
    search.most_nodes = options.max_iter if options.max_iter >= 0 else PY_SSIZE_T_MAX
    if options.max_iter < 0 and options.time_limit == INFINITY:
        search.budget = BASE_BUDGET + BUDGET_PER_COST * source.n_points * source.n_candidates
    open_incumbent(&search.best, team, source, options, start)
    search.lists = open_lists(team, source)
    search.columns = <intp*>allocate(team, source.n_candidates, sizeof(intp))
    search.recent_use = zeros(team, source.n_candidates)
    open_relaxation(&search.root, team, &search.lists, &search.best)
    if team.status:
        return
    for c in range(options.n_fixed):
        search.root.status[start.medoids[c]] = OPEN
    search.best.whole = screen(team, source, start.medoids, search.best.k, search.root.status)
    search.best.whole &= start.loss < WHOLE_SHIFT
    search.best.cutoff = cutoff_for(&search.best, options.max_gap)


cdef void exact_search(
    Team* team, Source* source, const Options* options, Clustering* result
) noexcept nogil:
    """Improve a local optimum of the swap search, and fill in `lower_bound`, even if stopped.

    The labels are left as they were, so assign the points afterwards.
    """
    cdef int64_t mark = memory_mark(team)
    cdef Search search
    cdef double bound = 0
    report(team, "bound", 0, 0, result.loss)
    open_search(&search, team, source, options, result)
    if team.status:
        pass
    elif result.loss == 0 or options.n_clusters == options.n_fixed:
        bound = INFINITY
    else:
        start_prices(team, &search.root, &search.best, &search.margins)
        if not team.status:
            branch_and_bound(&search)
            bound = min(search.discarded, lowest_bound(&search.tree))
    result.loss, result.lower_bound = search.best.loss, final_bound(&search.best, bound)
    result.converged = bound >= cutoff_for(&search.best, 0)
    result.n_iter = max(search.n_nodes, 1)
    result.n_swaps += search.best.trial.n_swaps
    release_since(team, mark)
