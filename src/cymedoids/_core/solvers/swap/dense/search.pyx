"""Rounds that screen every candidate by the loss table, and exchange by whole columns.

Exchanges are proposed on the guide's columns, and kept if the source's show a lower loss.
"""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy, memset

from cymedoids._core.assignment cimport settle_labels
from cymedoids._core.runtime.ordering cimport position_of, sort_indices, tie_width
from cymedoids._core.runtime.platform cimport ceil_div, intp
from cymedoids._core.runtime.team cimport (
    Worker,
    allocate,
    allocate_zeros,
    memory_mark,
    release_since,
    report,
    run,
    stopped,
)
from cymedoids._core.runtime.views cimport view
from cymedoids._core.simd.dispatch cimport kernels
from cymedoids._core.simd.table cimport Nearest, Picks, listing, real_size, span, value_at
from cymedoids._core.solvers.clustering cimport PAM
from cymedoids._core.solvers.swap.dense.columns cimport (
    ColumnStore,
    column_bytes,
    hold_columns,
    open_store,
)
from cymedoids._core.solvers.swap.dense.placement cimport (
    Placement,
    open_placement,
    place_medoids,
    rank_points,
)
from cymedoids._core.solvers.swap.dense.table cimport (
    LossTable,
    best_exchanges,
    catch_up,
    open_table,
)
from cymedoids._core.solvers.swap.guessing cimport may_guess, thinning_for
from cymedoids._core.solvers.swap.shortlist cimport Screening, draw_up_shortlist, may_enter
from cymedoids._core.solvers.swap.standing cimport Standing, standing_of
from cymedoids._core.source.base cimport weight_of

cdef enum:
    DEPTH = 12              # of a shortlist, at most
    FEW_COLUMNS = 256
    SHORTLIST_BYTES = 1 << 28
    FEWEST_THINNED = 400    # points
    FEWEST_DRIFTING = 1500  # points; a screening of fewer costs no more


cdef struct Search:
    Source* source
    ColumnStore* guide
    intp* medoids
    bint classic
    intp n_fixed
    intp depth
    Placement placement
    Standing* standings
    LossTable table
    Screening screening
    intp* proposal
    intp n_swaps

include "exchanges.pxi"


cdef void take_stock(Search* search) noexcept nogil:
    """Bring the standings up to date with the placement, and what the screening says of it."""
    cdef const Placement* placement = &search.placement
    cdef Nearest nearest = placement.nearest
    cdef intp point, slot
    for point in range(search.source.n_points):
        search.standings[point] = standing_of(
            value_at(nearest.first, nearest.single, point),
            value_at(nearest.second, nearest.single, point),
            weight_of(search.source, point),
            <int32_t>value_at(nearest.slots, nearest.single, point), placement.loss,
        )
    search.screening.loss = placement.loss
    memset(search.screening.is_medoid, False, search.source.n_candidates)
    for slot in range(placement.k):
        search.screening.is_medoid[search.medoids[slot]] = True


cdef double screen(Team* team, Search* search, intp thinning) noexcept nogil:
    """Find each candidate's profit by one point in `thinning`, and return the largest."""
    cdef Screening* screening = &search.screening
    cdef double loss = search.placement.loss, best = 0
    cdef intp j
    if team.status or not loss > 0:
        return 0
    take_stock(search)
    catch_up(team, &search.table, search.standings, loss, thinning)
    best_exchanges(
        team, &search.table, search.n_fixed, 0 if search.classic else tie_width(loss),
        screening.profits, screening.slots,
    )
    for j in range(search.source.n_candidates if not team.status else 0):
        screening.profits[j] = loss - screening.profits[j] if may_enter(screening, j) else 0
        best = max(best, screening.profits[j])
    return best


cdef bint improve(Team* team, Search* search, double best) noexcept nogil:
    """Make exchanges after a screening that found some. Returns whether the loss fell."""
    cdef Placement* placement = &search.placement
    cdef intp size = placement.k * sizeof(intp), n_swaps
    cdef double bar = placement.loss - tie_width(placement.loss) / 2
    memcpy(search.proposal, search.medoids, size)
    if search.classic:
        n_swaps = propose_best(search, best, search.proposal)
    else:
        n_swaps = propose_many(team, search, search.proposal)
    if n_swaps == 0:
        return False
    place_medoids(team, placement, search.proposal)
    if team.status or not placement.loss < bar:
        place_medoids(team, placement, search.medoids)
        return False
    memcpy(search.medoids, search.proposal, size)
    search.n_swaps += n_swaps
    return True


cdef void drift(Team* team, Search* search) noexcept nogil:
    """Try the medoids' nearest neighbours for as long as that helps.

    In few dimensions, medoids push one another along in small steps, which need no screening.
    While many of them move, the steps grow: only one point in `stride` counts as a neighbour.
    """
    cdef intp n = search.source.n_points, k = search.placement.k, j, n_swaps
    cdef intp stride = 1 if search.source.same_points and n >= FEWEST_DRIFTING else 0  # 0 ends it
    cdef double distance
    while stride and not team.status and search.placement.loss > 0:
        take_stock(search)
        for j in range(n):
            distance = INFINITY if j & (stride - 1) else search.standings[j].first
            search.screening.profits[j] = -distance
            search.screening.slots[j] = search.standings[j].slot
        n_swaps = search.n_swaps
        improve(team, search, 0)
        n_swaps = search.n_swaps - n_swaps
        if 4 * n_swaps > k:
            stride *= 4 if 16 * stride * search.depth * k <= n else 1
        elif n_swaps == 0 or stride > 1:
            stride //= 4


cdef void warm_up(Team* team, Search* search, intp thinning) noexcept nogil:
    """Screen by a growing sample of the points."""
    cdef double best
    while thinning > 1:
        best = screen(team, search, thinning)
        if best > 0 and improve(team, search, best) and thinning <= 4:
            drift(team, search)
        thinning //= 2


cdef double write_labels(Team* team, Search* search, intp* labels) noexcept nogil:
    """Sort the free medoids, and give the labels and the loss as `assign` would."""
    cdef intp n = search.source.n_points, k = search.placement.k, point
    cdef double* costs = <double*>allocate(team, n, sizeof(double))
    cdef Nearest nearest = search.placement.nearest
    sort_indices(view(search.medoids + search.n_fixed, k - search.n_fixed))
    place_medoids(team, &search.placement, search.medoids)
    if team.status:
        return 0
    for point in range(n):
        labels[point] = <intp>value_at(nearest.slots, nearest.single, point)
        costs[point] = value_at(nearest.first, nearest.single, point)
    return settle_labels(
        search.source, listing(search.medoids, k), view(labels, search.source.n_points),
        view(costs, search.source.n_points),
    )


cdef intp shortlist_depth(const Source* source, intp k) noexcept nogil:
    """The dearer a screening, the more columns are worth holding to spare one."""
    cdef intp m = source.n_candidates
    cdef intp columns = min(m // 40, <intp>SHORTLIST_BYTES // column_bytes(source))
    return max(2, min(<intp>DEPTH, max(columns, <intp>FEW_COLUMNS) // k, m // k // 12))


cdef Search open_search(Team* team, Source* source, const Options* options) noexcept nogil:
    cdef intp k = options.n_clusters, m = source.n_candidates
    cdef Search search
    search.source, search.n_fixed, search.classic = source, options.n_fixed, options.method == PAM
    search.depth = shortlist_depth(source, k)
    search.standings = <Standing*>allocate(team, source.n_points, sizeof(Standing))
    search.table = open_table(team, source, k)
    search.screening = Screening(
        k, 0, <double*>allocate(team, m, sizeof(double)),
        <double*>allocate(team, m, sizeof(double)),
        <char*>allocate(team, m, 1), NULL, source, search.standings,
    )
    search.proposal, search.n_swaps = <intp*>allocate(team, k, sizeof(intp)), 0
    return search


cdef void search_by_table(
    Team* team, Source* source, const Source* guide, const Options* options, Clustering* result
) noexcept nogil:
    """The memory that it takes is the team's."""
    cdef Search search = open_search(team, source, options)
    cdef intp k = options.n_clusters, thinning = thinning_for(source.n_points, k, 16)
    cdef intp capacity = k if search.classic else min((search.depth + 1) * k, source.n_candidates)
    cdef ColumnStore truth = open_store(team, source, capacity), guessed
    cdef bint improved
    cdef double best
    search.guide, search.medoids = &truth, result.medoids
    if guide != source and not search.classic:
        guessed = open_store(team, guide, capacity)
        search.guide = &guessed
    search.placement = open_placement(team, search.guide, k)
    if may_guess(options) and thinning >= 4 and source.n_points >= FEWEST_THINNED:
        place_medoids(team, &search.placement, search.medoids)
        warm_up(team, &search, thinning)
    search.placement.store = &truth
    place_medoids(team, &search.placement, search.medoids)

    while not team.status and not result.converged and result.n_iter != options.max_iter:
        if result.labels != NULL:
            report(team, "swap", result.n_iter, 0, search.placement.loss)
        best = screen(team, &search, 1)
        improved = best > tie_width(search.placement.loss)
        if improved:
            improved = improve(team, &search, best)
            if not improved and search.guide != &truth and not team.status:
                search.guide = &truth  # the guide misleads
                continue
            if improved and not search.classic:
                drift(team, &search)
        if not team.status:
            result.n_iter += 1
            result.converged = not improved
    result.n_swaps += search.n_swaps
    if result.labels != NULL and not team.status:
        result.loss = write_labels(team, &search, result.labels)
