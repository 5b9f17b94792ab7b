"""The engine for few medoids: it screens by the loss table, and exchanges by whole columns.

Exchanges are proposed on the mirror's columns, and kept if the source's show a lower loss.
"""

from libc.math cimport INFINITY
from libc.stdint cimport int64_t

from cymedoids._core.assignment cimport settle_labels
from cymedoids._core.runtime.ordering cimport position_of, sort_indices, tie_width
from cymedoids._core.runtime.platform cimport ceil_div, intp
from cymedoids._core.runtime.team cimport (
    Team,
    Worker,
    allocate,
    memory_mark,
    release,
    release_since,
    report,
    run,
    stopped,
)
from cymedoids._core.runtime.views cimport (
    address,
    copy,
    fill,
    flag,
    new_doubles,
    new_flags,
    new_indices,
    view,
)
from cymedoids._core.simd.dispatch cimport kernels
from cymedoids._core.simd.table cimport Picks, listing
from cymedoids._core.solvers.clustering cimport PAM, Clustering
from cymedoids._core.solvers.swap.columns cimport (
    Column,
    ColumnStore,
    Placement,
    column_bytes,
    hold_columns,
    loss_with,
    open_placement,
    open_store,
    place_medoids,
    read_placement,
    reading_nanoseconds,
    remove_medoid,
    replace_column,
    slot_of,
)
from cymedoids._core.solvers.swap.job cimport (
    DRIFT,
    LEAST_THINNING,
    SAMPLED_SCREENING,
    needs_round,
    thinning_for,
    uses,
)
from cymedoids._core.solvers.swap.remote cimport find_remote_group
from cymedoids._core.solvers.swap.solution cimport (
    IS_MEDOID,
    Solution,
    draw_up_shortlist,
    most_profitable,
    open_solution,
    replace_medoid,
)
from cymedoids._core.solvers.swap.table cimport LossTable, catch_up, find_profits, open_table
from cymedoids._core.source.base cimport Source, all_candidates

cdef enum:
    # A shortlist has the best few of each cluster. Its columns are held, so it is kept to a small
    # share of all the candidates, or to a number that costs little anyway.
    LEAST_DEPTH = 2
    MOST_DEPTH = 12
    CANDIDATES_PER_COLUMN = 40
    FEW_COLUMNS = 256
    SHORTLIST_BYTES = 1 << 28

    OFFERS_PER_TASK = 4
    MOST_THINNING = 16
    FEWEST_THINNED = 400    # points. Screening fewer costs no more than the shortcut
    FEWEST_DRIFTING = 1500
    STRIDE_FACTOR = 4       # by which drifting steps grow and shrink

cdef struct TableSearch:
    SwapJob* job
    bint classic            # PAM
    Solution solution
    Placement placement
    LossTable table
    ColumnStore* proposing  # the columns on which exchanges are proposed
    intp* proposal          # medoids, by slot
    intp depth

# Exchanges among a shortlist. Arrays without a comment are by position in that.
cdef struct Shortlist:
    Solution* solution
    Picks candidates
    Column* columns
    flag* leads             # it is the best of its cluster
    Placement placement
    double* removal_losses  # by slot, when last seen
    intp* offers            # the positions that are weighed for the slot at hand
    double* losses          # by offer
    intp n_offers


cdef Shortlist open_shortlist(TableSearch* search, const double[::1] merits) noexcept nogil:
    cdef Team* team = search.job.team
    cdef Solution* solution = &search.solution
    cdef Picks candidates = draw_up_shortlist(
        team, solution, merits, all_candidates(solution.source), search.depth
    )
    cdef Picks leaders = draw_up_shortlist(team, solution, merits, candidates, 1)
    cdef intp size = candidates.count, p
    cdef Shortlist shortlist
    shortlist.solution, shortlist.candidates = solution, candidates
    shortlist.columns = <Column*>allocate(team, size, sizeof(Column))
    shortlist.leads = address(new_flags(team, size))
    shortlist.placement = open_placement(team, search.proposing, solution.k)
    shortlist.removal_losses = address(new_doubles(team, solution.k))
    shortlist.offers = address(new_indices(team, size))
    shortlist.losses = address(new_doubles(team, size))
    hold_columns(team, search.proposing, candidates, shortlist.columns)
    place_medoids(team, &shortlist.placement, solution.medoids)
    if not team.status:
        fill(view(shortlist.removal_losses, solution.k), INFINITY)
        for p in range(leaders.count):
            shortlist.leads[position_of(candidates, leaders.listed[p])] = True
    return shortlist


cdef void list_offers(Shortlist* shortlist, intp slot) noexcept nogil:
    """Weighing costs a pass for each pair of a candidate and a slot, so only likely pairs are.

    They are a slot's own members, those that the screening found for it, and, for the slot of the
    lowest removal loss, the leaders of all the clusters.
    """
    cdef const Solution* solution = shortlist.solution
    cdef bint cheapest = kernels.first_smallest(shortlist.removal_losses, False, solution.k) == slot
    cdef bint likely
    cdef intp p, j
    shortlist.n_offers = 0
    for p in range(shortlist.candidates.count):
        j = shortlist.candidates.listed[p]
        likely = (solution.slots[j] == slot) | (shortlist.leads[p] & cheapest)
        if solution.source.same_points:
            likely |= slot_of(&shortlist.placement, j) == slot
        shortlist.offers[shortlist.n_offers] = p
        shortlist.n_offers += (not solution.barred[j]) & likely


cdef void weigh_offers(void* job, intp task, Worker* worker) noexcept nogil:
    cdef Shortlist* shortlist = <Shortlist*>job
    cdef intp first = task * OFFERS_PER_TASK, offer
    for offer in range(first, min(first + OFFERS_PER_TASK, shortlist.n_offers)):
        shortlist.losses[offer] = loss_with(
            &shortlist.placement, shortlist.columns[shortlist.offers[offer]]
        )


cdef intp best_offer(Team* team, Shortlist* shortlist, intp slot) noexcept nogil:
    """The position of the candidate that helps most in this slot, or -1 if none does."""
    cdef double tie = tie_width(shortlist.placement.loss), bar = shortlist.placement.loss - tie
    cdef intp best = -1, offer
    shortlist.removal_losses[slot] = remove_medoid(&shortlist.placement, slot)
    list_offers(shortlist, slot)
    run(
        team, weigh_offers, shortlist, ceil_div(shortlist.n_offers, OFFERS_PER_TASK),
        reading_nanoseconds(shortlist.solution.source, shortlist.n_offers),
    )
    if team.status:
        return -1
    for offer in range(shortlist.n_offers):
        if shortlist.losses[offer] < bar:
            best, bar = shortlist.offers[offer], shortlist.losses[offer] - tie
    return best


cdef intp propose_many(TableSearch* search, const double[::1] merits) noexcept nogil:
    """Exchange among the candidates of most merit until none of those helps. Returns how often."""
    cdef Team* team = search.job.team
    cdef Solution* solution = &search.solution
    cdef int64_t mark = memory_mark(team)
    cdef intp slot = solution.n_fixed, n_settled = 0, n_swaps = 0, best
    cdef Shortlist shortlist = open_shortlist(search, merits)
    while n_settled < solution.k - solution.n_fixed and not stopped(team.caller):
        n_settled += 1
        best = best_offer(team, &shortlist, slot)
        if best >= 0:
            replace_medoid(solution, &search.proposal[slot], shortlist.candidates.listed[best])
            replace_column(team, &shortlist.placement, slot, shortlist.columns[best])
            n_settled, n_swaps = 1, n_swaps + 1
        slot = slot + 1 if slot + 1 < solution.k else solution.n_fixed
    release_since(team, mark)
    return n_swaps


cdef intp propose_best(TableSearch* search) noexcept nogil:
    """As in R: of the best exchanges, that of the lowest candidate and then the lowest medoid."""
    cdef Solution* solution = &search.solution
    cdef const LossTable* table = &search.table
    cdef double bar, loss
    cdef intp j = most_profitable(solution, &bar), slot = <intp>solution.slots[j], other
    for other in range(solution.n_fixed, solution.k):
        loss = table.shared[j] + table.by_slot[other * table.stride + j]
        if solution.medoids[other] < solution.medoids[slot] and solution.loss - loss >= bar:
            slot = other
    replace_medoid(solution, &search.proposal[slot], j)
    return 1


cdef intp improve(TableSearch* search, const double[::1] merits) noexcept nogil:
    """Propose exchanges, and keep them if the loss falls. Returns how many were kept."""
    cdef Team* team = search.job.team
    cdef Solution* solution = &search.solution
    cdef intp[::1] medoids = view(solution.medoids, solution.k)
    cdef intp[::1] proposal = view(search.proposal, solution.k)
    cdef intp n_swaps, slot
    copy(proposal, medoids)
    n_swaps = propose_best(search) if search.classic else propose_many(search, merits)
    if n_swaps == 0:
        return 0
    place_medoids(team, &search.placement, search.proposal)
    if not team.status and search.placement.loss < solution.loss - tie_width(solution.loss) / 2:
        copy(medoids, proposal)
        search.job.result.n_swaps += n_swaps
        return n_swaps
    for slot in range(solution.k):
        solution.barred[proposal[slot]] &= ~IS_MEDOID
    for slot in range(solution.k):
        solution.barred[medoids[slot]] |= IS_MEDOID
    place_medoids(team, &search.placement, solution.medoids)
    return 0


cdef bint screen(TableSearch* search, intp thinning) noexcept nogil:
    """Find each candidate's profit from one point in `thinning`. Returns whether any helps."""
    cdef Team* team = search.job.team
    cdef Solution* solution = &search.solution
    cdef double loss = search.placement.loss, bar
    if team.status or not loss > 0:
        return False
    read_placement(&search.placement, solution)
    catch_up(team, &search.table, solution.points, loss, thinning)
    find_profits(team, &search.table, solution, 0 if search.classic else tie_width(loss))
    return not team.status and most_profitable(solution, &bar) >= 0


cdef void drift(TableSearch* search) noexcept nogil:
    """Try the medoids' nearest neighbours for as long as that helps.

    In few dimensions, medoids push one another along in small steps, which need no screening.
    While many of them move, the steps grow: only one point in `stride` counts as a neighbour.
    """
    cdef Team* team = search.job.team
    cdef Solution* solution = &search.solution
    cdef intp n = solution.source.n_points, k = solution.k, stride = 1, j, n_swaps
    if not (solution.source.same_points and n >= FEWEST_DRIFTING and uses(search.job, DRIFT)):
        return
    cdef double[::1] closeness = new_doubles(team, n)
    while stride and not team.status and search.placement.loss > 0:
        read_placement(&search.placement, solution)
        for j in range(n):
            closeness[j] = -INFINITY if j & (stride - 1) else -solution.points[j].nearest
            solution.slots[j] = solution.points[j].slot
        n_swaps = improve(search, closeness)
        if n_swaps * STRIDE_FACTOR > k:
            if STRIDE_FACTOR * STRIDE_FACTOR * stride * search.depth * k <= n:
                stride *= STRIDE_FACTOR  # a shortlist then still covers only part of a cluster
        elif n_swaps == 0 or stride > 1:
            stride //= STRIDE_FACTOR
    release(team, address(closeness))


cdef void screen_by_samples(TableSearch* search, const double[::1] profits) noexcept nogil:
    """Most early exchanges are so plain that a sample of the points finds them. It then grows."""
    cdef intp n = search.solution.source.n_points
    cdef intp thinning = thinning_for(n, search.solution.k, MOST_THINNING)
    if thinning < LEAST_THINNING or n < FEWEST_THINNED or not uses(search.job, SAMPLED_SCREENING):
        return
    place_medoids(search.job.team, &search.placement, search.solution.medoids)
    while thinning > 1:
        if screen(search, thinning) and improve(search, profits) and thinning <= LEAST_THINNING:
            drift(search)
        thinning //= 2


cdef double write_labels(TableSearch* search, intp[::1] labels) noexcept nogil:
    """Sort the free medoids, and give the labels and the loss as `assign` would."""
    cdef Team* team = search.job.team
    cdef Solution* solution = &search.solution
    cdef double[::1] costs = new_doubles(team, labels.shape[0])
    cdef intp point
    sort_indices(view(solution.medoids + solution.n_fixed, solution.k - solution.n_fixed))
    place_medoids(team, &search.placement, solution.medoids)
    if team.status:
        return 0
    read_placement(&search.placement, solution)
    for point in range(labels.shape[0]):
        labels[point], costs[point] = solution.points[point].slot, solution.points[point].nearest
    return settle_labels(solution.source, listing(solution.medoids, solution.k), labels, costs)


cdef intp shortlist_depth(const Source* source, intp k) noexcept nogil:
    """The dearer a screening, the more columns are worth holding to spare one."""
    cdef intp m = source.n_candidates
    cdef intp columns = min(m // CANDIDATES_PER_COLUMN, SHORTLIST_BYTES // column_bytes(source))
    cdef intp depth = min(max(columns, <intp>FEW_COLUMNS) // k, m // k // MOST_DEPTH)
    return max(<intp>LEAST_DEPTH, min(depth, <intp>MOST_DEPTH))


cdef void search_by_table(SwapJob* job) noexcept nogil:
    """The memory that it takes is the team's."""
    cdef Team* team = job.team
    cdef Clustering* result = job.result
    cdef intp k = job.options.n_clusters, m = job.source.n_candidates
    cdef bint classic = job.options.method == PAM, improved
    cdef TableSearch search
    search.job, search.classic, search.depth = job, classic, shortlist_depth(job.source, k)
    search.solution = open_solution(team, job.source, view(result.medoids, k), job.options.n_fixed)
    search.table, search.proposal = open_table(team, job.source, k), address(new_indices(team, k))
    cdef const double[::1] profits = view(search.solution.profits, m)
    cdef intp capacity = k if classic else min((search.depth + 1) * k, m)
    cdef ColumnStore true_columns = open_store(team, job.source, capacity), mirrored
    search.proposing = &true_columns
    if job.mirror != job.source and not classic:
        mirrored = open_store(team, job.mirror, capacity)
        search.proposing = &mirrored
    search.placement = open_placement(team, search.proposing, k)
    if job.may_guess:
        screen_by_samples(&search, profits)
    search.placement.store = &true_columns
    place_medoids(team, &search.placement, result.medoids)

    while needs_round(job):
        if not job.is_warm_start:
            report(team, "swap", result.n_iter, 0, search.placement.loss)
        improved = False
        if screen(&search, 1):
            improved = improve(&search, profits) > 0
            if not improved and search.proposing != &true_columns:
                search.proposing = &true_columns  # the mirror misleads
                continue
        if improved and not classic:
            drift(&search)
        if not team.status:
            result.n_iter, result.converged = result.n_iter + 1, not improved
    if not job.is_warm_start and not team.status:
        result.loss = write_labels(&search, view(result.labels, job.source.n_points))
        find_remote_group(job, &search.solution)
