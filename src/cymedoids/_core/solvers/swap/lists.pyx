"""Sparse columns of a source: for a candidate, the points that it is close enough to matter to."""

from cython.view cimport indirect_contiguous as by_row
from libc.stdint cimport uint64_t
from libc.string cimport memcpy

from cymedoids._core.distance cimport Tile, close_panel, open_panel
from cymedoids._core.runtime.platform cimport atomic_add, ceil_div, real, round_up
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
from cymedoids._core.runtime.views cimport fill, new_indices, view
from cymedoids._core.simd.dispatch cimport kernels
from cymedoids._core.simd.table cimport COLUMN_STEP, SELECT_SLACK, listing, part, pick, span
from cymedoids._core.solvers.swap.solution cimport has_list
from cymedoids._core.source.base cimport all_points, note_full_pass
from cymedoids._core.tiles cimport Scan, plan_scan, scan_in_task, task_columns, tile_rows

cdef enum:
    WIDEST_LOAD = 1024  # what one task finds should stay in the cache
    SAMPLED_POINTS = 128
    SAMPLED_CANDIDATES = 64
    SPARE_ITEMS = 4     # each list has room for so many more, and for one in
    SPARE_SHARE = 8

cdef double DENSITY_MARGIN = 1.25   # for the error of its sample
cdef double PAIRS_PER_APPEND = 100  # that a pass reads in the same time
cdef double FEW_APPENDS = 4e6
cdef double SELECT_NANOSECONDS = 0.2

cdef struct Pair:
    double distance
    int32_t point
    int32_t column

# A scan for the pairs that lie within their points' radii.
cdef struct Selection:
    Lists* lists
    int32_t* near         # room for the columns that one row selects
    intp n_found
    Pair* found           # when loading; with room for `capacity`
    intp capacity
    int32_t* sizes        # when loading: the pairs of each column
    const double* radii   # when widening: by row of the scan

cdef struct Loading:
    Lists* lists
    Picks candidates
    intp width


cdef void choose_listed(Team* team, Lists* lists, const flag* barred) noexcept nogil:
    """The medoids and the candidates that may enter. This loads nothing."""
    cdef intp m = lists.source.n_candidates, count = 0, j
    cdef intp[::1] listed = new_indices(team, m)
    if team.status:
        return
    for j in range(m):
        listed[count] = j
        count += has_list(barred[j])
    release(team, lists.listed.listed)
    close_panel(team, &lists.panel)
    lists.listed = listing(&listed[0], count) if count < m else span(0, m)
    lists.panel = open_panel(team, lists.source, lists.listed)


cdef void count_near(void* job, Tile* tile, const real[::by_row, ::1] distances) noexcept nogil:
    cdef Selection* selection = <Selection*>job
    cdef intp r, c
    for r in range(distances.shape[0]):
        for c in range(distances.shape[1]):
            selection.n_found += distances[r, c] <= selection.lists.radii[pick(tile.points, r)]


cdef double sampled_density(
    Team* team, const Lists* lists, Picks points, Picks candidates
) noexcept nogil:
    """Roughly the share of these pairs that the lists would hold."""
    cdef intp rows[SAMPLED_POINTS]
    cdef intp columns[SAMPLED_CANDIDATES]
    cdef Selection job
    cdef uint64_t seed = 0
    cdef intp p
    job.lists, job.n_found = <Lists*>lists, 0
    for p in range(SAMPLED_POINTS):
        rows[p] = pick(points, random_below(&seed, points.count))
    for p in range(SAMPLED_CANDIDATES):
        columns[p] = pick(candidates, random_below(&seed, candidates.count))
    scan_in_task(team.caller, plan_scan(
        lists.source, listing(rows, SAMPLED_POINTS), listing(columns, SAMPLED_CANDIDATES),
        count_near[float], count_near[double], &job,
    ))
    return job.n_found / <double>(SAMPLED_POINTS * SAMPLED_CANDIDATES)


cdef inline intp with_spare(intp count) noexcept nogil:
    return count + count // SPARE_SHARE + SPARE_ITEMS


cdef void prepare_loading(Team* team, Lists* lists) noexcept nogil:
    """Once the density is set. Pages of the store that stay unused cost nothing."""
    cdef intp n = lists.source.n_points, m = lists.listed.count
    cdef double pairs = <double>m * n
    lists.allowance = lists.density * pairs / 2 + min(pairs / PAIRS_PER_APPEND, FEW_APPENDS)
    lists.store_size = m * with_spare(<intp>(DENSITY_MARGIN * lists.density * n))
    lists.store = <Neighbour*>try_allocate(team, lists.store_size, sizeof(Neighbour))


cdef Neighbour* claim(Team* team, Lists* lists, intp count) noexcept nogil:
    cdef intp start = atomic_add(&lists.stored, count)
    if lists.store != NULL and start + count <= lists.store_size:
        return lists.store + start
    return <Neighbour*>allocate(team, count, sizeof(Neighbour))


cdef inline void push(List* near, intp point, double distance) noexcept nogil:
    near.items[near.count].distance, near.items[near.count].point = distance, <int32_t>point
    near.count += 1


cdef inline Pair* room_for_pairs(Worker* worker, intp count) noexcept nogil:
    return <Pair*>scratch(worker, SECOND_TASK_BUFFER, count * sizeof(Pair))


cdef void find_pairs(void* job, Tile* tile, const real[::by_row, ::1] distances) noexcept nogil:
    cdef Selection* each = <Selection*>job
    cdef intp width = distances.shape[1], r, p, point, n_near
    cdef int32_t[::1] near = view(each.near, width), sizes = view(each.sizes, width)
    cdef int32_t c
    for r in range(distances.shape[0]):
        point = pick(tile.points, r)
        n_near = kernels.select_in_pass(
            &distances[r, 0], real is float, width, each.lists.radii[point], each.near,
            tile.rows[r + 1], &tile.doubtful,
        )
        if each.n_found + n_near > each.capacity:
            each.capacity += each.capacity // 2 + n_near
            each.found = room_for_pairs(tile.worker, each.capacity)
        if each.found == NULL:
            return
        for p in range(n_near):
            c = near[p]
            each.found[each.n_found + p] = Pair(distances[r, c], <int32_t>point, c)
            sizes[c] += 1
        each.n_found += n_near


cdef void collect(Worker* worker, Lists* lists, Picks points, Picks candidates) noexcept nogil:
    """Make the candidates' lists from these points alone, on this thread."""
    cdef intp count = candidates.count, p, c
    cdef Selection job
    job.lists, job.n_found = lists, 0
    # Growing the buffer step by step would touch twice the memory.
    job.capacity = <intp>(DENSITY_MARGIN * lists.density * points.count + 1) * count
    job.found = room_for_pairs(worker, job.capacity)
    job.sizes = <int32_t*>scratch(worker, TASK_BUFFER, (2 * count + SELECT_SLACK) * sizeof(int32_t))
    if worker.team.status:
        return
    job.near = job.sizes + count
    fill(view(job.sizes, count), 0)
    cdef Scan scan = plan_scan(
        lists.source, points, candidates, find_pairs[float], find_pairs[double], &job
    )
    scan.height = tile_rows(lists.source, 2 * count)  # half of the cache is for the pairs
    scan.visitor_checks = True
    scan_in_task(worker, scan)

    cdef Neighbour* room = claim(worker.team, lists, with_spare(job.n_found) + SPARE_ITEMS * count)
    if worker.team.status:
        return
    for c in range(count):
        lists.of[pick(candidates, c)] = List(room, 0, <int32_t>with_spare(job.sizes[c]))
        room += with_spare(job.sizes[c])
    for p in range(job.n_found):
        c = job.found[p].column
        push(&lists.of[pick(candidates, c)], job.found[p].point, job.found[p].distance)


cdef void load_some(void* job, intp task, Worker* worker) noexcept nogil:
    cdef Loading* each = <Loading*>job
    cdef Picks candidates = part(each.candidates, task * each.width, each.width)
    collect(worker, each.lists, all_points(each.lists.source), candidates)


cdef void load_lists(Team* team, Lists* lists, Picks candidates) noexcept nogil:
    cdef Source* source = lists.source
    cdef intp m = candidates.count, share = task_columns(team, source, m)
    cdef intp width = round_up(ceil_div(share, ceil_div(share, WIDEST_LOAD)), COLUMN_STEP)
    cdef Loading job = Loading(lists, candidates, width)
    cdef double nanoseconds = (source.nanoseconds + SELECT_NANOSECONDS) * source.n_points * m
    run(team, load_some, &job, ceil_div(m, width), nanoseconds)
    if m == source.n_candidates:
        note_full_pass(team, source)


cdef void append(Team* team, Lists* lists, intp j, intp point, double distance) noexcept nogil:
    cdef List* near = &lists.of[j]
    cdef int32_t larger = near.count + near.count // 2
    cdef Neighbour* room
    if near.count == near.capacity:
        room = claim(team, lists, larger)
        if room == NULL:
            return
        memcpy(room, near.items, near.count * sizeof(Neighbour))
        near.items, near.capacity = room, larger
    push(near, point, distance)
    lists.allowance -= 1


cdef void append_pairs(void* job, Tile* tile, const real[::by_row, ::1] distances) noexcept nogil:
    cdef Selection* each = <Selection*>job
    cdef Lists* lists = each.lists
    cdef intp r, p, c, point, n_near
    for r in range(distances.shape[0]):
        point = pick(tile.points, r)
        n_near = kernels.select_in_pass(
            &distances[r, 0], real is float, distances.shape[1], each.radii[tile.first_row + r],
            each.near, tile.rows[r + 1], NULL,
        )
        for p in range(n_near):
            c = each.near[p]
            if distances[r, c] > lists.radii[point]:
                append(tile.worker.team, lists, pick(lists.listed, c), point, distances[r, c])
        lists.radii[point] = each.radii[tile.first_row + r]
    tile.last = is_outgrown(lists)


cdef void widen_lists(Team* team, Lists* lists, Picks points, const double* radii) noexcept nogil:
    """Raise the radius of points[p] to radii[p], unless loading afresh would be quicker."""
    cdef intp room = (lists.listed.count + SELECT_SLACK) * sizeof(int32_t)
    cdef Selection job
    job.lists, job.radii, job.near = lists, radii, <int32_t*>scratch(team.caller, TASK_BUFFER, room)
    cdef Scan scan = plan_scan(
        lists.source, points, lists.listed, append_pairs[float], append_pairs[double], &job
    )
    scan.panel = &lists.panel
    scan_in_task(team.caller, scan)
