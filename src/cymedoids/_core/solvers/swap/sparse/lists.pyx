"""Sparse columns of a source: for a candidate, the points that it is close enough to matter to."""

from libc.stdint cimport uint64_t
from libc.string cimport memcpy, memset

from cymedoids._core.distance cimport Tile, borrow_panel, close_panel, fetch_unchecked, open_panel
from cymedoids._core.runtime.platform cimport atomic_add, ceil_div, round_up
from cymedoids._core.runtime.rng cimport random_below
from cymedoids._core.runtime.team cimport (
    SECOND_TASK_BUFFER,
    TASK_BUFFER,
    allocate,
    release,
    run,
    scratch,
    try_allocate,
)
from cymedoids._core.simd.dispatch cimport kernels
from cymedoids._core.simd.table cimport (
    COLUMN_STEP,
    SELECT_SLACK,
    listing,
    part,
    pick,
    span,
    value_at,
)
from cymedoids._core.source.base cimport note_full_pass
from cymedoids._core.tiles cimport check_tile, fetch, look_ahead, task_columns, tile_rows

cdef enum:
    WIDEST_LOAD = 1024  # what one task finds should stay in the cache
    SAMPLED_POINTS = 128
    SAMPLED_CANDIDATES = 64

cdef double PAIRS_PER_APPEND = 100  # that a pass reads in the same time
cdef double FEW_APPENDS = 4e6


cdef Lists open_lists(Team* team, Source* source) noexcept nogil:
    """Nothing is loaded, and the radii are the caller's to set."""
    cdef Lists lists
    memset(&lists, 0, sizeof(Lists))
    lists.source = source
    lists.radii = <double*>allocate(team, source.n_points, sizeof(double))
    lists.of = <List*>allocate(team, source.n_candidates, sizeof(List))
    lists.is_listed = <char*>allocate(team, source.n_candidates, 1)
    return lists


cdef void gather_listed(Team* team, Lists* lists) noexcept nogil:
    """Bring `listed` up to date with `is_listed`."""
    cdef intp m = lists.source.n_candidates, count = 0, j
    cdef intp* listed = <intp*>allocate(team, m, sizeof(intp))
    if listed == NULL:
        return
    for j in range(m):
        listed[count] = j
        count += lists.is_listed[j]
    release(team, lists.listed.listed)
    lists.listed = listing(listed, count) if count < m else span(0, m)


cdef double sampled_density(
    Team* team, const Lists* lists, Picks among_points, Picks among_candidates
) noexcept nogil:
    """Roughly the share of these pairs that the lists would hold."""
    cdef const Source* source = lists.source
    cdef intp points[SAMPLED_POINTS]
    cdef intp candidates[SAMPLED_CANDIDATES]
    cdef uint64_t state = 0
    cdef intp r, c, near = 0
    cdef Tile tile
    for r in range(SAMPLED_POINTS):
        points[r] = pick(among_points, random_below(&state, among_points.count))
    for c in range(SAMPLED_CANDIDATES):
        candidates[c] = pick(among_candidates, random_below(&state, among_candidates.count))
    cdef Panel panel = open_panel(team, source, listing(candidates, SAMPLED_CANDIDATES))
    if fetch(
        team.caller, source, listing(points, SAMPLED_POINTS), &panel, 0, SAMPLED_CANDIDATES, &tile
    ):
        for r in range(SAMPLED_POINTS):
            for c in range(SAMPLED_CANDIDATES):
                near += value_at(tile.rows[r], source.single, c) <= lists.radii[points[r]]
    close_panel(team, &panel)
    return near / <double>(SAMPLED_POINTS * SAMPLED_CANDIDATES)


cdef void prepare_loading(Team* team, Lists* lists) noexcept nogil:
    """Once the source and the density are set. Pages of the store that stay unused cost nothing."""
    cdef const Source* source = lists.source
    cdef intp m = lists.listed.count
    cdef double pairs = <double>m * source.n_points
    lists.allowance = lists.density * pairs / 2 + min(pairs / PAIRS_PER_APPEND, FEW_APPENDS)
    lists.panel = open_panel(team, source, lists.listed)
    lists.store_size = m * with_slack(<intp>(1.25 * lists.density * source.n_points))
    lists.store = <Neighbour*>try_allocate(team, lists.store_size, sizeof(Neighbour))


cdef Neighbour* claim(Team* team, Lists* lists, intp count) noexcept nogil:
    cdef intp start = atomic_add(&lists.stored, count)
    if lists.store != NULL and start + count <= lists.store_size:
        return lists.store + start
    return <Neighbour*>allocate(team, count, sizeof(Neighbour))


cdef struct Found:
    double distance
    int32_t point
    int32_t column


cdef intp find_near(
    Worker* worker, const Lists* lists, Picks points, const Panel* panel, intp first, intp count,
    int32_t* sizes,
) noexcept nogil:
    """Fill the second task buffer with what is near, row by row, and count it by column.

    `sizes` is followed by room for `select`. Returns the total, which is worthless after a failure.
    """
    cdef const Source* source = lists.source
    cdef intp height = tile_rows(source, 2 * count), n_found = 0, n_near, w, r, p, point
    # Growing it step by step would touch twice the memory.
    cdef intp capacity = <intp>(1.25 * lists.density * points.count + 1) * count
    cdef Found* found = <Found*>scratch(worker, SECOND_TASK_BUFFER, capacity * sizeof(Found))
    cdef int32_t* near = sizes + count
    cdef int32_t c
    cdef bint single = source.single, doubtful
    cdef const void* row
    cdef Picks rows
    cdef Tile tile
    for w in range(ceil_div(points.count, height)):
        rows = part(points, w * height, height)
        if not fetch_unchecked(worker, source, rows, panel, first, count, &tile):
            break
        look_ahead(source, part(points, (w + 1) * height, height), panel, first, &tile)
        tile.rows[rows.count], doubtful = tile.next_rows[0], False
        for r in range(rows.count):
            row, point = tile.rows[r], pick(rows, r)
            n_near = kernels.select_in_pass(
                row, single, count, lists.radii[point], near, tile.rows[r + 1], &doubtful
            )
            if n_found + n_near > capacity:
                capacity += capacity // 2 + n_near
                found = <Found*>scratch(worker, SECOND_TASK_BUFFER, capacity * sizeof(Found))
                if found == NULL:
                    return 0
            for p in range(n_near):
                c = near[p]
                found[n_found + p] = Found(value_at(row, single, c), <int32_t>point, c)
                sizes[c] += 1
            n_found += n_near
        if doubtful:
            check_tile(worker.team, source, rows, part(panel.ids, first, count), &tile)
    return n_found


cdef void collect(
    Worker* worker, Lists* lists, Picks points, Picks candidates, const Panel* panel, intp first
) noexcept nogil:
    """Make the lists of `candidates`, which are panel[first:], from these points alone."""
    cdef intp count = candidates.count, p, c
    cdef Neighbour** ends = <Neighbour**>scratch(
        worker, TASK_BUFFER, count * sizeof(Neighbour*) + (2 * count + SELECT_SLACK) * 4
    )
    if ends == NULL:
        return
    cdef int32_t* sizes = <int32_t*>memset(ends + count, 0, count * sizeof(int32_t))
    cdef intp n_found = find_near(worker, lists, points, panel, first, count, sizes)
    cdef const Found* found = <Found*>scratch(worker, SECOND_TASK_BUFFER, 0)
    cdef Neighbour* room = claim(worker.team, lists, with_slack(n_found) + 4 * count)
    if worker.team.status:
        return
    for c in range(count):
        lists.of[pick(candidates, c)] = List(room, sizes[c], <int32_t>with_slack(sizes[c]))
        ends[c] = room
        room += with_slack(sizes[c])
    for p in range(n_found):
        c = found[p].column
        ends[c].distance, ends[c].point = found[p].distance, found[p].point
        ends[c] += 1


cdef inline intp with_slack(intp count) noexcept nogil:
    return count + count // 8 + 4


cdef struct Loading:
    Lists* lists
    intp width


cdef void load_columns(void* job, intp task, Worker* worker) noexcept nogil:
    cdef Lists* lists = (<Loading*>job).lists
    cdef intp width = (<Loading*>job).width
    collect(
        worker, lists, span(0, lists.source.n_points),
        part(lists.listed, task * width, width), &lists.panel, task * width,
    )


cdef void load_lists(Team* team, Lists* lists) noexcept nogil:
    """All that it allocates is the team's."""
    cdef Source* source = lists.source
    cdef intp m = lists.listed.count, width = task_columns(team, source, m)
    cdef intp pieces = ceil_div(width, WIDEST_LOAD)
    cdef Loading job = Loading(lists, round_up(ceil_div(width, pieces), COLUMN_STEP))
    run(
        team, load_columns, &job, ceil_div(m, job.width),
        (source.nanoseconds + 0.2) * source.n_points * m,
    )
    if m == source.n_candidates:
        note_full_pass(team, source)


cdef void add_lists(Team* team, Lists* lists, Picks candidates) noexcept nogil:
    """List some more candidates."""
    cdef Panel panel
    cdef Picks piece
    cdef intp p
    for p in range(ceil_div(candidates.count, COLUMN_STEP)):
        piece = part(candidates, p * COLUMN_STEP, COLUMN_STEP)
        panel = borrow_panel(team.caller, lists.source, piece)
        collect(team.caller, lists, span(0, lists.source.n_points), piece, &panel, 0)
    for p in range(candidates.count):
        lists.is_listed[pick(candidates, p)] = True
    gather_listed(team, lists)
    close_panel(team, &lists.panel)
    lists.panel = open_panel(team, lists.source, lists.listed)


cdef void append(
    Team* team, Lists* lists, intp candidate, intp point, double distance
) noexcept nogil:
    cdef List* members = &lists.of[candidate]
    cdef Neighbour* grown
    if members.count == members.capacity:
        grown = claim(team, lists, members.count + members.count // 2)
        if grown == NULL:
            return
        memcpy(grown, members.items, members.count * sizeof(Neighbour))
        members.items, members.capacity = grown, members.count + members.count // 2
    members.items[members.count].distance = distance
    members.items[members.count].point = <int32_t>point
    members.count += 1
    lists.allowance -= 1


cdef void widen_lists(Team* team, Lists* lists, Picks points, const double* radii) noexcept nogil:
    """Raise the radius of points[p] to radii[p], unless loading afresh would be quicker."""
    cdef const Source* source = lists.source
    cdef intp count = lists.listed.count, height = tile_rows(source, count), w, r, p, point
    cdef int32_t* near = <int32_t*>scratch(team.caller, TASK_BUFFER, (count + SELECT_SLACK) * 4)
    cdef double distance
    cdef Picks rows
    cdef Tile tile
    for w in range(ceil_div(points.count, height)):
        rows = part(points, w * height, height)
        if is_outgrown(lists):
            return
        if not fetch(team.caller, source, rows, &lists.panel, 0, count, &tile):
            return
        for r in range(rows.count):
            point = pick(rows, r)
            for p in range(kernels.select_in_pass(
                tile.rows[r], source.single, count, radii[w * height + r], near,
                tile.rows[min(r + 1, rows.count - 1)], NULL,
            )):
                distance = value_at(tile.rows[r], source.single, near[p])
                if distance > lists.radii[point]:
                    append(team, lists, pick(lists.listed, near[p]), point, distance)
    for p in range(points.count):
        lists.radii[pick(points, p)] = radii[p]
