"""The swap search under opening costs. Where k is free, it also opens and closes medoids.

A round screens every move by the swap search's table, and tries each cluster's best few on the
distances themselves. Only a round that makes no move is convergence.
"""

from cython.view cimport indirect_contiguous as by_row
from libc.float cimport DBL_MAX
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t

from cymedoids._core.assignment cimport assign
from cymedoids._core.distance cimport Panel, Tile, open_panel
from cymedoids._core.runtime.ordering cimport Ranked, sort_indices, sort_ranked, tie_width
from cymedoids._core.runtime.platform cimport intp, real
from cymedoids._core.runtime.team cimport allocate, memory_mark, release_since, report
from cymedoids._core.runtime.views cimport (
    address,
    copy,
    fill,
    flag,
    new_counts,
    new_doubles,
    new_flags,
    new_indices,
    view,
)
from cymedoids._core.simd.table cimport Picks, pick, span
from cymedoids._core.solvers.nearest_two cimport find_nearest_two, offer
from cymedoids._core.solvers.swap.search cimport swap_search
from cymedoids._core.solvers.swap.solution cimport NearestTwo, rank_of, set_nearest_two
from cymedoids._core.solvers.swap.table cimport LossTable, catch_up, open_table
from cymedoids._core.source.base cimport all_points, is_eligible, picks_of, transposed
from cymedoids._core.tiles cimport Scan, plan_scan, scan_in_task, tile_columns

cdef enum:
    NO_SLOT = -1    # as the medoid that leaves: the move only opens one
    DEPTH = 3       # candidates that a round tries for each cluster
    SPARE_SLOTS = 16

cdef struct Facilities:
    Team* team
    Source* source
    Source flipped
    Panel everybody
    Clustering* result    # has the medoids, by slot
    intp n_fixed
    bint free_k
    double loss
    NearestTwo* points
    double* savings       # by slot: its opening cost less its removal loss
    flag* barred          # by candidate


cdef double label_points(Team* team, const Source* source, Clustering* result) noexcept nogil:
    """Assign the points, and return the loss with any opening costs."""
    cdef const intp[::1] medoids = view(result.medoids, result.n_medoids)
    cdef double loss = assign(team, source, picks_of(medoids), view(result.labels, source.n_points))
    cdef intp slot
    if source.opening_costs != NULL and not team.status:
        for slot in range(medoids.shape[0]):
            loss += source.opening_costs[medoids[slot]]
    return loss


cdef void place_points(Facilities* state, Picks points) noexcept nogil:
    """Find these points' two nearest medoids; then add up the loss and the savings."""
    cdef const intp[::1] medoids = view(state.result.medoids, state.result.n_medoids)
    cdef double[::1] savings = view(state.savings, medoids.shape[0])
    cdef const NearestTwo* two
    cdef intp slot, point
    find_nearest_two(state.team, state.source, points, picks_of(medoids), state.points)
    if state.team.status:
        return
    state.loss = 0
    for slot in range(medoids.shape[0]):
        savings[slot] = state.source.opening_costs[medoids[slot]]
        state.loss += savings[slot]
    for point in range(state.source.n_points):
        two = &state.points[point]
        if two.weight > 0:
            state.loss += two.weight * two.nearest
            savings[two.slot] -= two.weight * (two.second - two.nearest)


cdef void copy_column(void* job, Tile* tile, const real[::by_row, ::1] distances) noexcept nogil:
    cdef double[::1] column = view(<double*>job + tile.first_column, distances.shape[1])
    cdef intp p
    for p in range(column.shape[0]):
        column[p] = max(distances[0, p], 0.0)


cdef bint read_column(Facilities* state, intp candidate, double[::1] column) noexcept nogil:
    cdef Scan scan = plan_scan(
        &state.flipped, span(candidate, 1), all_points(state.source),
        copy_column[float], copy_column[double], &column[0],
    )
    scan.panel, scan.width = &state.everybody, tile_columns(&state.flipped)
    scan_in_task(state.team.caller, scan)
    return not state.team.status


cdef void close_medoid(
    Facilities* state, intp slot, double[::1] column, intp[::1] unsure
) noexcept nogil:
    """The last medoid takes its slot."""
    cdef Clustering* result = state.result
    cdef intp last = result.n_medoids - 1, leaving = result.medoids[slot], point, count = 0
    if not read_column(state, leaving, column):
        return
    for point in range(column.shape[0]):
        unsure[count] = point
        count += column[point] <= state.points[point].second
        if state.points[point].slot == last:
            state.points[point].slot = <int32_t>slot
    state.barred[leaving] = not is_eligible(state.source, leaving)
    result.medoids[slot], result.n_medoids = result.medoids[last], last
    place_points(state, picks_of(unsure[:count]))


cdef bint try_opening(
    Facilities* state, intp candidate, double[::1] column, double[::1] changes, intp[::1] unsure
) noexcept nogil:
    """Open a candidate, in place of the medoid that then saves most, if that lowers the loss."""
    cdef Clustering* result = state.result
    cdef intp k = result.n_medoids, leaving = NO_SLOT, point, slot
    cdef double change = state.source.opening_costs[candidate], best = 0, distance
    cdef const NearestTwo* two
    if not read_column(state, candidate, column):
        return False
    for slot in range(k):
        changes[slot] = -state.source.opening_costs[result.medoids[slot]]
    for point in range(column.shape[0]):
        two, distance = &state.points[point], column[point]
        if distance < two.nearest:
            change += two.weight * (distance - two.nearest)
        else:
            changes[two.slot] += two.weight * (min(distance, two.second) - two.nearest)
    if not state.free_k:
        best = INFINITY
    for slot in range(state.n_fixed, k):
        if changes[slot] < best:
            best, leaving = changes[slot], slot
    if not change + best < -tie_width(state.loss):
        return False

    for point in range(column.shape[0]):
        offer(&state.points[point], k, column[point])
    result.medoids[k], result.n_medoids, state.barred[candidate] = candidate, k + 1, True
    if leaving == NO_SLOT:
        place_points(state, span(0, 0))
    else:
        close_medoid(state, leaving, column, unsure)
    return True


cdef Picks screen_moves(Facilities* state, LossTable* table) noexcept nogil:
    """The candidates whose best moves help most, a few from each cluster."""
    cdef Team* team = state.team
    cdef const Source* source = state.source
    cdef intp n = source.n_points, m = source.n_candidates, k = state.result.n_medoids
    cdef intp j, slot, p, count = 0, n_kept = 0
    cdef NearestTwo* capped = <NearestTwo*>allocate(team, n, sizeof(NearestTwo))
    cdef double[::1] least = new_doubles(team, m), most_relief = new_doubles(team, m)
    cdef intp[::1] homes = new_indices(team, m), shortlist = new_indices(team, m)
    cdef intp[::1] n_taken = new_counts(team, k)
    cdef Ranked* ranked = <Ranked*>allocate(team, m, sizeof(Ranked))
    cdef const double[::1] rises
    cdef double opened = 0, saved, removal, profit
    if team.status:
        return span(0, 0)
    for p in range(n):
        capped[p] = state.points[p]
        set_nearest_two(&capped[p], capped[p].nearest, capped[p].second, capped[p].slot, state.loss)
        if capped[p].weight == 0:
            capped[p].second = capped[p].nearest
    catch_up(team, table, capped, state.loss, 1)
    if team.status:
        return span(0, 0)

    fill(least, 0 if state.free_k else INFINITY)
    fill(most_relief, -INFINITY)
    fill(homes, 0)
    for slot in range(k):
        rises = view(table.by_slot + slot * table.stride, m)
        saved = source.opening_costs[state.result.medoids[slot]]
        opened += saved
        removal = min(saved - state.savings[slot], DBL_MAX)
        for j in range(m):
            if slot >= state.n_fixed:
                least[j] = min(least[j], rises[j] - saved)
            # A candidate lies in the cluster whose removal it eases most.
            if removal - rises[j] > most_relief[j] + tie_width(state.loss):
                most_relief[j], homes[j] = removal - rises[j], slot
    for j in range(m):
        profit = state.loss - opened - (table.shared[j] + source.opening_costs[j] + least[j])
        if not state.barred[j] and profit > tie_width(state.loss):
            ranked[count] = Ranked(rank_of(profit, state.loss), j)
            count += 1
    sort_ranked(ranked, count)
    for p in range(count):
        j = ranked[p].index
        shortlist[n_kept] = j
        n_kept += n_taken[homes[j]] < DEPTH
        n_taken[homes[j]] += 1
    return picks_of(shortlist[:n_kept])


cdef intp make_moves(Facilities* state, LossTable* table) noexcept nogil:
    """One round. Returns the number of moves."""
    cdef Team* team = state.team
    cdef int64_t mark = memory_mark(team)
    cdef intp n = state.source.n_points, n_moves = 0, p, slot
    cdef Picks shortlist = screen_moves(state, table)
    cdef double[::1] column = new_doubles(team, n)
    cdef double[::1] changes = new_doubles(team, state.result.n_medoids + shortlist.count)
    cdef intp[::1] unsure = new_indices(team, n)
    for p in range(shortlist.count):
        if not team.status:
            n_moves += try_opening(state, pick(shortlist, p), column, changes, unsure)
    for slot in range(state.result.n_medoids - 1, state.n_fixed - 1, -1):
        if state.free_k and not team.status and state.result.n_medoids > 1:
            if state.savings[slot] > tie_width(state.loss):
                close_medoid(state, slot, column, unsure)
                n_moves += 1
    release_since(team, mark)
    return n_moves


cdef void facility_search(
    Team* team, Source* source, const Options* options, Clustering* result
) noexcept nogil:
    """Like `swap_search`, from the first `result.n_medoids` medoids."""
    cdef int64_t mark = memory_mark(team), table_mark
    cdef intp m = source.n_candidates, j, n_moves
    cdef intp[::1] medoids = new_indices(team, m + 1)  # an exchange opens before it closes
    cdef flag[::1] barred = new_flags(team, m)
    cdef Clustering found = result[0]
    cdef Facilities state
    cdef LossTable table
    state.team, state.source, state.flipped, state.result = team, source, transposed(source), &found
    state.everybody = open_panel(team, &state.flipped, all_points(source))
    state.n_fixed, state.free_k = options.n_fixed, options.free_k
    state.points = <NearestTwo*>allocate(team, source.n_points, sizeof(NearestTwo))
    state.savings, state.barred = address(new_doubles(team, m + 1)), address(barred)
    if team.status:
        return
    for j in range(m):
        barred[j] = not is_eligible(source, j)
    for j in range(found.n_medoids):
        medoids[j], barred[result.medoids[j]] = result.medoids[j], True
    found.medoids, table.n_slots, table_mark = &medoids[0], 0, memory_mark(team)
    place_points(&state, all_points(source))

    while not (team.status or result.converged or result.n_iter == options.max_iter):
        report(team, "swap", result.n_iter, 0, state.loss)
        if table.n_slots < found.n_medoids:
            release_since(team, table_mark)
            table = open_table(
                team, source, found.n_medoids + options.free_k * (found.n_medoids + SPARE_SLOTS)
            )
        n_moves = make_moves(&state, &table) if state.loss > 0 else 0
        if not team.status:  # or else an exchange may be half made
            result.n_medoids, result.converged = found.n_medoids, n_moves == 0
            result.n_iter, result.n_swaps = result.n_iter + 1, result.n_swaps + n_moves
            copy(view(result.medoids, found.n_medoids), medoids[:found.n_medoids])
    sort_indices(view(result.medoids, result.n_medoids)[options.n_fixed:])
    result.loss = label_points(team, source, result)
    release_since(team, mark)


cdef void swap_with_any_costs(
    Team* team, Source* source, const Options* options, Clustering* result
) noexcept nogil:
    if source.opening_costs == NULL:
        swap_search(team, source, options, result)
    else:
        facility_search(team, source, options, result)
