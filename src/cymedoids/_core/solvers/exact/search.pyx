"""Find the optimum and prove it, by branch and bound on a Lagrangian bound.

Every decision depends on counted work, never on the clock or the number of threads, so only
`time_limit` can make two runs differ.
"""

from cpython.pyport cimport PY_SSIZE_T_MAX
from libc.float cimport DBL_EPSILON
from libc.math cimport INFINITY, ceil
from libc.stdint cimport int64_t
from libc.string cimport memset

from cymedoids._core.runtime.ordering cimport Ranked, sort_ranked
from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport (
    Worker,
    allocate,
    memory_mark,
    release,
    release_since,
    report,
    run,
    stopped,
)
from cymedoids._core.runtime.views cimport address, flag, new_flags, new_indices, new_zeros, view
from cymedoids._core.simd.table cimport listing
from cymedoids._core.solvers.clustering cimport SWAP
from cymedoids._core.solvers.exact.ascent cimport (
    Pace,
    ascend,
    has_stalled,
    set_pace,
    start_prices,
    steady_if_slow,
)
from cymedoids._core.solvers.exact.heuristics cimport (
    dive,
    try_perturbing,
    try_rounding,
    try_swapping,
)
from cymedoids._core.solvers.exact.lists cimport (
    CostLists,
    fill_lists,
    find_repeats,
    measure_lists,
    open_lists,
)
from cymedoids._core.solvers.exact.relaxation cimport (
    CLOSED,
    FREE,
    OPEN,
    Incumbent,
    Relaxation,
    arrange,
    by_point,
    cost_to_open,
    cutoff_for,
    fix_by_gain,
    inherit,
    is_decided,
    is_settled,
    lagrangian,
    open_relaxation,
    urgency,
)
from cymedoids._core.solvers.exact.tree cimport Tree, branch, pop
from cymedoids._core.source.base cimport is_eligible

cdef enum:
    BATCH = 8  # nodes that are bounded side by side, however many threads there are
    MOST_ROUNDS = 8  # of ascent on the same lists
    ENTRIES_PER_POINT = 160
    LEAST_ENTRIES = 1 << 20

# A unit of work is about one list entry read.
cdef double BASE_BUDGET = 2e9
cdef double BUDGET_PER_COST = 30
# The work spent on looking for better medoids, relative to that on bounds.
cdef double ROOT_SHARE = 0.5
cdef double TREE_SHARE = 0.2
# A search by perturbation takes at least so much work, and only where it can gain. The tree's
# progress is judged after so much, and again whenever the work has doubled.
cdef double PERTURBATION_WORK = 1.6e9
cdef double FIRST_REVIEW = 1.5e8
cdef double PATIENCE = 6e8     # until this much work, only a wide gap counts
cdef double WIDE_GAP = 2e-3
cdef double NARROW_GAP = 5e-4  # below this, work is always better spent on the proof
cdef double STALLED = 0.8      # the share of the gap that is left since the last review
cdef double RELISTING_PAUSE = 4  # the work between two raises of the caps, relative to one
cdef double PRESSURE = 0.05      # a mean slope that shows a cap to be in the way
cdef double NODE_NANOSECONDS = 100e3

cdef Pace ROOT_PACE = Pace(
    steps=40, patience=7, mix=0.3, first_factor=0.1, least_factor=0.02, least_progress=0.05
)
cdef Pace NODE_PACE = Pace(
    steps=25, patience=5, mix=0.2, first_factor=0.3, least_factor=0.001, least_progress=0.4
)

cdef struct Proof:
    Team* team
    Incumbent best
    CostLists lists
    double* margins      # by point: how far above its price a cap is set
    flag* pressing       # by point: the cap holds the price back
    bint any_pressing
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
    double next_review
    double last_gap      # at the last review


cdef inline bint can_go_on(Proof* proof) noexcept nogil:
    return proof.work + proof.best.work < proof.budget and not stopped(proof.team.caller)


cdef void note_pressure(Proof* proof, const Relaxation* r) noexcept nogil:
    cdef intp i
    for i in range(r.n_points):
        if r.prices[i] >= r.lists.caps[i] and r.direction[i] > PRESSURE:
            proof.pressing[i] = proof.any_pressing = True


cdef void move_caps(Proof* proof, const double* prices) noexcept nogil:
    """Raise the caps that are in the way; given prices, set the others around those."""
    cdef double[::1] caps = by_point(&proof.root, proof.lists.caps)
    cdef intp i
    for i in range(caps.shape[0]):
        if proof.pressing[i]:
            proof.margins[i] *= 2
            caps[i] += proof.margins[i]
        elif prices != NULL:
            caps[i] = prices[i] + proof.margins[i]
        proof.pressing[i] = False
    proof.any_pressing = False


cdef void measure_candidates(Proof* proof, Relaxation* r) noexcept nogil:
    """Drop the lists, and find the gain at `r`'s prices of all that the root has not closed."""
    cdef intp j, count = 0
    for j in range(r.n_candidates):
        proof.columns[count] = j
        count += proof.root.status[j] != CLOSED
    proof.pass_work = measure_lists(
        proof.team, &proof.lists, listing(proof.columns, count), r.prices, r.gains
    )
    proof.work += proof.pass_work
    for j in range(count):
        r.gains[proof.columns[j]] -= cost_to_open(r, proof.columns[j])


cdef void list_candidates(Proof* proof, Relaxation* r) noexcept nogil:
    """Once they are measured, list as many candidates as there is room for."""
    cdef intp room = max(<intp>LEAST_ENTRIES, <intp>ENTRIES_PER_POINT * r.n_points)
    cdef intp j, count = 0, taken = 0, entries = 1
    cdef Ranked* ranked = <Ranked*>allocate(proof.team, r.n_candidates, sizeof(Ranked))
    if proof.team.status:
        return
    for j in range(proof.best.n_medoids):
        r.past_usage[proof.best.medoids[j]] = 1
    for j in range(r.n_candidates):
        if proof.root.status[j] != CLOSED:
            ranked[count] = Ranked(-INFINITY if r.status[j] == OPEN else INFINITY, j)
            entries += proof.lists.lengths[j]
            count += 1
    for j in range(count):
        if r.status[ranked[j].index] == FREE:
            ranked[j].key = -urgency(r, ranked[j].index, <double>room / entries)
    sort_ranked(ranked, count)
    while taken < count:
        room -= proof.lists.lengths[ranked[taken].index]
        if room < 0 and taken > 2 * r.k:
            break
        proof.columns[taken] = ranked[taken].index
        taken += 1
    release(proof.team, ranked)
    proof.all_listed = taken == count
    proof.work += fill_lists(proof.team, &proof.lists, view(proof.columns, taken))


cdef void relist(Proof* proof, Relaxation* r) noexcept nogil:
    """Set the caps around `r`'s prices, bound it from the source itself, and make new lists."""
    move_caps(proof, r.prices)
    measure_candidates(proof, r)
    proof.all_listed = False
    if proof.team.status:
        return
    arrange(r, False)
    cdef double value = lagrangian(r, by_point(r, r.prices))
    r.bound = max(r.bound, value)
    if fix_by_gain(r, value):
        arrange(r, False)
    if not is_settled(r):
        list_candidates(proof, r)
        arrange(r, True)


cdef void raise_caps(Proof* proof) noexcept nogil:
    """Lengthen the lists that all nodes share, with a small share of the work."""
    cdef double before = proof.work
    move_caps(proof, NULL)
    measure_candidates(proof, &proof.root)
    list_candidates(proof, &proof.root)
    proof.next_relist = proof.work + RELISTING_PAUSE * (proof.work - before)


cdef void ascend_on_lists(
    Proof* proof, Relaxation* r, const Pace* pace, intp most_rounds
) noexcept nogil:
    """Go on until the steps have cost as much as the pass that made the lists."""
    cdef intp _
    for _ in range(most_rounds):
        ascend(r, pace)
        if is_settled(r) or proof.team.status or r.work > proof.pass_work:
            break
    proof.work, r.work = proof.work + r.work, 0


cdef void bound_with_all_threads(Proof* proof, Relaxation* r, const Pace* pace) noexcept nogil:
    """Alternate ascent with new lists, until the bound stalls."""
    cdef double earlier
    cdef intp stalls = 0, turn = 0
    r.worker, r.in_task = proof.team.caller, False
    set_pace(r, pace)
    relist(proof, r)
    while not is_settled(r) and stalls < (2 if proof.all_listed else 3) and can_go_on(proof):
        earlier, turn = r.bound, turn + 1
        ascend_on_lists(proof, r, pace, min(turn, MOST_ROUNDS))  # the first caps are soon outgrown
        if r.depth == 0 and not is_settled(r) and proof.best.work < ROOT_SHARE * proof.work:
            try_swapping(proof.team, &proof.best, r)
        note_pressure(proof, r)
        if (r.n_left_out or proof.any_pressing) and not is_settled(r):
            relist(proof, r)
        stalls = stalls + 1 if has_stalled(r, earlier, pace) else 0
        if r.depth == 0:
            steady_if_slow(r, earlier, pace)
            report(proof.team, "bound", 0, 0, proof.best.loss)


cdef void bound_in_task(void* job, intp task, Worker* worker) noexcept nogil:
    cdef Relaxation* r = &(<Proof*>job).batch[task]
    cdef double earlier
    r.worker, r.in_task = worker, True
    set_pace(r, &NODE_PACE)
    arrange(r, True)
    while not is_settled(r) and not stopped(worker):
        earlier = r.bound
        ascend(r, &NODE_PACE)
        if has_stalled(r, earlier, &NODE_PACE):
            break


cdef void conclude(Proof* proof, Relaxation* r) noexcept nogil:
    """Take what a bounded node offers; then drop it or split it."""
    proof.n_nodes += 1
    proof.work, r.work = proof.work + r.work, 0
    proof.discarded = min(proof.discarded, r.discarded)
    if not proof.team.status and r.bound < proof.best.cutoff:
        try_rounding(proof.team, &proof.best, r)
        if not is_settled(r) and (r.depth == 0 or proof.best.work < TREE_SHARE * proof.work):
            dive(proof.team, &proof.best, r, &proof.diver)
    if proof.team.status or r.bound >= proof.best.cutoff:
        proof.discarded = min(proof.discarded, r.bound)
    elif not is_decided(r):
        note_pressure(proof, r)
        branch(&proof.tree, r)


cdef bint take_node(Proof* proof, Relaxation* r) noexcept nogil:
    """Load the next node that can still hold a better solution, if there is one."""
    while proof.tree.count:
        pop(&proof.tree, r)
        if r.bound < proof.best.cutoff:
            inherit(r, &proof.root)
            return True
        proof.discarded = min(proof.discarded, r.bound)
    return False


cdef void explore_batch(Proof* proof) noexcept nogil:
    cdef intp count = 0, b
    cdef intp most = <intp>BATCH if proof.all_listed else 1
    most = min(most, proof.most_nodes - proof.n_nodes)
    while count < most and take_node(proof, &proof.batch[count]):
        count += 1
    if proof.all_listed:
        run(proof.team, bound_in_task, proof, count, NODE_NANOSECONDS * count)
    elif count:
        bound_with_all_threads(proof, &proof.batch[0], &NODE_PACE)
    for b in range(count):
        conclude(proof, &proof.batch[b])


cdef double lowest_bound(const Proof* proof) noexcept nogil:
    cdef double bound = proof.discarded
    cdef intp node
    for node in range(proof.tree.count):
        bound = min(bound, proof.tree.nodes[node].bound)
    return bound


cdef void review(Proof* proof) noexcept nogil:
    """Where the tree has stalled, turn to better medoids. A fairly narrow gap gets more time."""
    cdef double done = proof.work + proof.best.work
    cdef double gap = 1 - lowest_bound(proof) / proof.best.loss
    cdef double work = min(max(PERTURBATION_WORK, TREE_SHARE * done), proof.budget - done)
    if gap > max(STALLED * proof.last_gap, WIDE_GAP if done < PATIENCE else NARROW_GAP):
        try_perturbing(proof.team, &proof.best, &proof.root, work)
    proof.last_gap, done = gap, proof.work + proof.best.work
    proof.next_review = done + FIRST_REVIEW if proof.next_review == 0 else 2 * done


cdef void branch_and_bound(Proof* proof) noexcept nogil:
    cdef intp b
    bound_with_all_threads(proof, &proof.root, &ROOT_PACE)
    conclude(proof, &proof.root)
    if proof.tree.count == 0:
        return
    for b in range(<intp>BATCH):
        open_relaxation(&proof.batch[b], proof.team, &proof.lists, &proof.best)
    while proof.tree.count and proof.n_nodes < proof.most_nodes and can_go_on(proof):
        if proof.all_listed and proof.any_pressing and proof.work > proof.next_relist:
            raise_caps(proof)
        if proof.work + proof.best.work >= proof.next_review:
            review(proof)
        explore_batch(proof)
        report(proof.team, "branch", proof.n_nodes, 0, proof.best.loss)


cdef void open_proof(
    Proof* proof, Team* team, Source* source, const Options* options, const Clustering* start
) noexcept nogil:
    cdef intp n = source.n_points, m = source.n_candidates, k = start.n_medoids, c
    cdef flag[::1] repeats = new_flags(team, m)
    cdef Incumbent* best = &proof.best
    memset(proof, 0, sizeof(Proof))
    proof.team, proof.tree.team, proof.tree.unit = team, team, start.loss
    proof.discarded = proof.budget = proof.last_gap = INFINITY
    proof.most_nodes = options.max_iter if options.max_iter >= 0 else PY_SSIZE_T_MAX
    if options.max_iter < 0 and options.time_limit == INFINITY:
        proof.budget = BASE_BUDGET + BUDGET_PER_COST * n * m
    best.source, best.medoids, best.loss = source, start.medoids, start.loss
    best.options, best.n_medoids = options[0], k
    best.rounding = (n + options.n_clusters + 8) * DBL_EPSILON
    best.options.method, best.options.max_iter = SWAP, -1
    best.trial.medoids = address(new_indices(team, options.n_clusters))
    best.trial.labels, best.is_fixed = address(new_indices(team, n)), address(new_flags(team, m))
    proof.margins, proof.pressing = address(new_zeros(team, n)), address(new_flags(team, n))
    proof.lists, proof.columns = open_lists(team, source), address(new_indices(team, m))
    open_relaxation(&proof.root, team, &proof.lists, best)
    open_relaxation(&proof.diver, team, &proof.lists, best)
    if team.status:
        return
    best.whole = find_repeats(team, source, view(start.medoids, k), repeats)
    best.whole &= start.loss * DBL_EPSILON < 1
    best.cutoff = cutoff_for(best, options.max_gap)
    for c in range(m):
        proof.root.status[c] = CLOSED if repeats[c] or not is_eligible(source, c) else FREE
    for c in range(options.n_fixed):
        proof.root.status[start.medoids[c]], best.is_fixed[start.medoids[c]] = OPEN, True


cdef void exact_search(
    Team* team, Source* source, const Options* options, Clustering* result
) noexcept nogil:
    """Improve a local optimum of the swap search, and fill in `lower_bound`, even if stopped.

    The labels are left as they were, so assign the points afterwards.
    """
    cdef int64_t mark = memory_mark(team)
    cdef Proof proof
    cdef double bound = 0
    report(team, "bound", 0, 0, result.loss)
    open_proof(&proof, team, source, options, result)
    if team.status:
        pass
    elif result.loss == 0 or options.n_clusters == options.n_fixed:
        bound = INFINITY
    else:
        start_prices(team, &proof.root, view(proof.margins, source.n_points))
        if not team.status:
            branch_and_bound(&proof)
            bound = lowest_bound(&proof)
    result.loss, result.n_medoids = proof.best.loss, proof.best.n_medoids
    if proof.best.whole:
        result.lower_bound = min(result.loss, ceil(bound))
    else:
        result.lower_bound = min(result.loss * (1 - proof.best.rounding), bound)
    result.converged = bound >= cutoff_for(&proof.best, 0)
    result.n_iter = max(proof.n_nodes, 1)
    result.n_swaps += proof.best.trial.n_swaps
    release_since(team, mark)
