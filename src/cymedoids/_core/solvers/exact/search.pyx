"""Find the optimum and prove it, by branch and bound on a Lagrangian bound.

Every decision depends on counted work, never on the clock or the number of threads, so only
`time_limit` can make two runs differ.
"""

from cpython.pyport cimport PY_SSIZE_T_MAX
from libc.float cimport DBL_EPSILON, DBL_MAX
from libc.math cimport INFINITY, ceil, fabs, nextafter, sqrt
from libc.stdint cimport int8_t, int32_t, int64_t, uint64_t
from libc.string cimport memcpy, memset

from cymedoids._core.assignment cimport assign
from cymedoids._core.distance cimport Panel, Tile, close_panel, open_panel
from cymedoids._core.runtime.ordering cimport Ranked, sort_indices, sort_ranked
from cymedoids._core.runtime.platform cimport ceil_div, intp, real
from cymedoids._core.runtime.rng cimport random_fraction
from cymedoids._core.runtime.team cimport (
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
from cymedoids._core.runtime.views cimport view
from cymedoids._core.simd.dispatch cimport kernels
from cymedoids._core.simd.table cimport SELECT_SLACK, Picks, listing, part, pick, span, value_at
from cymedoids._core.solvers.clustering cimport SWAP
from cymedoids._core.solvers.swap.search cimport swap_search
from cymedoids._core.source.base cimport MATRIX, is_eligible, note_full_pass, subset, weight_of
from cymedoids._core.tiles cimport fetch, task_columns, tile_rows

include "arrays.pxi"
include "scan.pxi"
include "lists.pxi"
include "incumbent.pxi"
include "relaxation.pxi"
include "ascent.pxi"
include "prices.pxi"
include "heuristics.pxi"
include "screening.pxi"
include "tree.pxi"

cdef enum:
    BATCH = 8  # nodes that are bounded side by side, however many threads there are
    ENTRIES_PER_POINT = 160
    LEAST_ENTRIES = 1 << 20

# A unit of work is about one list entry read.
cdef double BASE_BUDGET = 2e9
cdef double BUDGET_PER_COST = 30
# The work spent on looking for better medoids, relative to that on bounds.
cdef double ROOT_SHARE = 0.5
cdef double TREE_SHARE = 0.2

cdef struct Search:
    Team* team
    Incumbent best
    CostLists lists
    Margins margins
    Tree tree
    Relaxation root
    Relaxation diver
    Relaxation batch[<int>BATCH]
    bint all_listed      # every candidate that the root has not closed
    intp* columns        # room for a list of candidates
    double discarded     # a bound on all that has been dropped
    intp n_nodes
    intp most_nodes
    double work
    double budget
    double pass_work     # of the last pass over the source
    double next_relist   # the work at which caps may be raised again


cdef inline bint can_go_on(Search* search) noexcept nogil:
    return search.work + search.best.work < search.budget and not stopped(search.team.caller)


cdef void survey_candidates(Search* search, Relaxation* r) noexcept nogil:
    """Drop the lists, and find the gain at `r`'s prices of all that the root has not closed."""
    cdef intp j, count = 0
    for j in range(r.n_candidates):
        search.columns[count] = j
        count += search.root.status[j] != CLOSED
    search.pass_work = survey(
        search.team, &search.lists, listing(search.columns, count), r.prices, r.gains
    )
    search.work += search.pass_work


cdef void list_candidates(Search* search, Relaxation* r) noexcept nogil:
    """After a survey, list as many candidates as there is room for."""
    cdef intp room = max(<intp>LEAST_ENTRIES, <intp>ENTRIES_PER_POINT * r.n_points)
    cdef intp j, count = 0, taken = 0, entries = 1
    cdef Ranked* ranked = <Ranked*>allocate(search.team, r.n_candidates, sizeof(Ranked))
    if search.team.status:
        return
    for j in range(r.k):
        r.past_usage[search.best.medoids[j]] = 1
    for j in range(r.n_candidates):
        if search.root.status[j] != CLOSED:
            ranked[count] = Ranked(-INFINITY if r.status[j] == OPEN else INFINITY, j)
            entries += search.lists.lengths[j]
            count += 1
    for j in range(count):
        if r.status[ranked[j].index] == FREE:
            ranked[j].key = -urgency(r, ranked[j].index, <double>room / entries)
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


cdef void ascend_on_lists(
    Search* search, Relaxation* r, const Pace* pace, intp most_rounds
) noexcept nogil:
    """Go on until the steps have cost as much as the pass that made the lists."""
    cdef intp _
    for _ in range(most_rounds):
        ascend(r, pace)
        if is_settled(r) or search.team.status or r.work > search.pass_work:
            break
    search.work, r.work = search.work + r.work, 0


cdef void bound_with_all_threads(Search* search, Relaxation* r, const Pace* pace) noexcept nogil:
    """Alternate ascent with new lists, until the bound stalls."""
    cdef double earlier
    cdef intp stalls = 0, turn = 0
    r.worker, r.in_task = search.team.caller, False
    set_pace(r, pace)
    relist(search, r)
    while not is_settled(r) and stalls < (2 if search.all_listed else 3) and can_go_on(search):
        earlier, turn = r.bound, turn + 1
        ascend_on_lists(search, r, pace, min(turn, 8))  # the first caps are soon outgrown
        if r.depth == 0 and not is_settled(r) and search.best.work < ROOT_SHARE * search.work:
            try_swapping(search.team, &search.best, r)
        note_pressure(&search.margins, r)
        if (r.n_left_out or search.margins.any_pressing) and not is_settled(r):
            relist(search, r)
        stalls = stalls + 1 if has_stalled(r, earlier, pace) else 0
        if r.depth == 0:
            steady_if_slow(r, earlier, pace)
            report(search.team, "bound", 0, 0, search.best.loss)


cdef void bound_in_task(void* job, intp task, Worker* worker) noexcept nogil:
    cdef Relaxation* r = &(<Search*>job).batch[task]
    cdef double earlier
    r.worker, r.in_task = worker, True
    set_pace(r, &NODE_PACE)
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
        try_rounding(search.team, &search.best, r)
        if not is_settled(r) and (r.depth == 0 or search.best.work < TREE_SHARE * search.work):
            dive(search.team, &search.best, r, &search.diver)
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
            inherit(r, &search.root)
            return True
        search.discarded = min(search.discarded, r.bound)
    return False


cdef void explore_batch(Search* search) noexcept nogil:
    cdef intp count = 0, b
    cdef intp most = <intp>BATCH if search.all_listed else 1
    most = min(most, search.most_nodes - search.n_nodes)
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
    open_relaxation(&search.root, team, &search.lists, &search.best)
    open_relaxation(&search.diver, team, &search.lists, &search.best)
    if team.status:
        return
    for c in range(source.n_candidates):
        if not is_eligible(source, c):
            search.root.status[c] = CLOSED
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
