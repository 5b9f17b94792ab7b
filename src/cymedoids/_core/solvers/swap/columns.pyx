"""Whole columns of a source, and exchanges that are judged straight from them.

Shortlists overlap from round to round, so a column stays in the store until its place is needed.
"""

from cython.view cimport indirect_contiguous as by_row
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy

from cymedoids._core.distance cimport Tile, open_panel
from cymedoids._core.runtime.platform cimport ceil_div, real, round_up
from cymedoids._core.runtime.team cimport Worker, allocate, memory_mark, release_since, run
from cymedoids._core.runtime.views cimport address, fill, flag, new_flags, new_indices, view
from cymedoids._core.simd.dispatch cimport kernels
from cymedoids._core.simd.table cimport COLUMN_STEP, listing, part, pick
from cymedoids._core.solvers.swap.solution cimport set_nearest_two
from cymedoids._core.source.base cimport all_points, is_view, transposed
from cymedoids._core.tiles cimport Scan, plan_scan, scan_columns

cdef enum:
    POINTS_PER_TASK = 1024
    PADDING_BYTES = 64  # one more cache line keeps columns from falling on the same cache sets

cdef double COPY_NANOSECONDS = 0.5

cdef struct Ranking:
    const Placement* placement
    Column leaving
    Column entering


cdef intp column_bytes(const Source* source) noexcept nogil:
    return round_up(source.n_points, COLUMN_STEP) * real_size(source.single) + PADDING_BYTES


cdef ColumnStore open_store(Team* team, const Source* source, intp capacity) noexcept nogil:
    cdef ColumnStore store
    store.source, store.flipped, store.capacity = source, transposed(source), capacity
    store.points = open_panel(team, &store.flipped, all_points(source))
    store.copies = not is_view(&store.flipped) or store.points.ids.listed != NULL
    store.columns = <Column*>allocate(team, capacity, sizeof(Column))
    store.holders = address(new_indices(team, capacity))
    store.places = address(new_indices(team, source.n_candidates))
    cdef intp size = column_bytes(source) if store.copies else 0, place
    cdef char* room = <char*>allocate(team, capacity, size)
    if not team.status:
        fill(view(store.places, source.n_candidates), -1)
        for place in range(capacity):
            store.columns[place], store.holders[place] = room + place * size, -1
    return store


cdef void load_columns(void* job, Tile* tile, const real[::by_row, ::1] distances) noexcept nogil:
    """distances[candidate, point]."""
    cdef ColumnStore* store = <ColumnStore*>job
    cdef intp size = distances.shape[1] * sizeof(real), r, place
    for r in range(distances.shape[0]):
        place = store.places[pick(tile.points, r)]
        if store.copies:
            memcpy(<real*>store.columns[place] + tile.first_column, &distances[r, 0], size)
        elif tile.first_column == 0:
            store.columns[place] = &distances[r, 0]


cdef void hold_columns(
    Team* team, ColumnStore* store, Picks candidates, Column* columns
) noexcept nogil:
    """Point at the columns of distinct candidates.

    A column lasts until a call leaves it out and has to load another.
    """
    cdef int64_t mark = memory_mark(team)
    cdef intp[::1] places = view(store.places, store.source.n_candidates)
    cdef intp[::1] holders = view(store.holders, store.capacity)
    cdef intp[::1] missing = new_indices(team, candidates.count)
    cdef flag[::1] wanted = new_flags(team, store.capacity)
    cdef intp n_missing = 0, place = 0, p, j
    if team.status:
        return
    for p in range(candidates.count):
        j = pick(candidates, p)
        if places[j] >= 0:
            wanted[places[j]] = True
        else:
            missing[n_missing] = j
            n_missing += 1
    for p in range(n_missing):
        while wanted[place]:
            place += 1
        if holders[place] >= 0:
            places[holders[place]] = -1
        holders[place], places[missing[p]] = missing[p], place
        place += 1
    cdef Scan scan = plan_scan(
        &store.flipped, listing(address(missing), n_missing), all_points(store.source),
        load_columns[float], load_columns[double], store,
    )
    scan.panel, scan.nanoseconds = &store.points, COPY_NANOSECONDS if store.copies else 0
    scan_columns(team, scan)
    for p in range(candidates.count):
        columns[p] = store.columns[places[pick(candidates, p)]]
    release_since(team, mark)


cdef Placement open_placement(Team* team, ColumnStore* store, intp k) noexcept nogil:
    """It has no medoids yet."""
    cdef intp size = column_bytes(store.source)
    cdef Column* columns = <Column*>allocate(team, k, sizeof(Column))
    cdef Nearest nearest = Nearest(
        store.source.single, allocate(team, 1, size), allocate(team, 1, size),
        allocate(team, 1, size),
    )
    return Placement(store, k, columns, nearest, allocate(team, 1, size), 0)


cdef inline double total_of_smaller(const Source* source, Column a, Column b) noexcept nogil:
    return kernels.sum_smaller(a, b, source.single, source.weights, source.n_points)


cdef void rank_some(void* job, intp task, Worker* worker) noexcept nogil:
    cdef Ranking* ranking = <Ranking*>job
    cdef const Placement* placement = ranking.placement
    kernels.rank_columns(
        &placement.nearest, <const void**>placement.columns, placement.k,
        part(all_points(placement.store.source), task * POINTS_PER_TASK, POINTS_PER_TASK),
        ranking.leaving, ranking.entering,
    )


cdef void rank_medoids(
    Team* team, Placement* placement, Column leaving, Column entering
) noexcept nogil:
    """Bring the rest up to date with the columns. If only one has changed, name the two."""
    cdef const Source* source = placement.store.source
    cdef Ranking job = Ranking(placement, leaving, entering)
    cdef intp n_tasks = ceil_div(source.n_points, POINTS_PER_TASK)
    run(team, rank_some, &job, n_tasks, reading_nanoseconds(source, placement.k))
    if not team.status:
        placement.loss = total_of_smaller(source, placement.nearest.first, placement.nearest.first)


cdef void place_medoids(Team* team, Placement* placement, const intp* medoids) noexcept nogil:
    hold_columns(team, placement.store, listing(medoids, placement.k), placement.columns)
    rank_medoids(team, placement, NULL, NULL)


cdef void replace_column(Team* team, Placement* placement, intp slot, Column column) noexcept nogil:
    cdef Column leaving = placement.columns[slot]
    placement.columns[slot] = column
    rank_medoids(team, placement, leaving, column)


cdef double remove_medoid(Placement* placement, intp slot) noexcept nogil:
    """Prepare `loss_with` for this slot, and return its removal loss."""
    cdef intp n = placement.store.source.n_points
    kernels.costs_without(&placement.nearest, n, slot, <void*>placement.without)
    return loss_with(placement, placement.without) - placement.loss


cdef double loss_with(const Placement* placement, Column column) noexcept nogil:
    """The loss if this column took the place of the removed medoid."""
    return total_of_smaller(placement.store.source, placement.without, column)


cdef void read_points(const real* first, const Nearest* found, Solution* solution) noexcept nogil:
    cdef intp n = solution.source.n_points, point
    cdef const real[::1] nearest = view(first, n), second = view(<const real*>found.second, n)
    cdef const real[::1] slots = view(<const real*>found.slots, n)
    for point in range(n):
        set_nearest_two(
            &solution.points[point], nearest[point], second[point], <int32_t>slots[point],
            solution.loss,
        )


cdef void read_placement(const Placement* placement, Solution* solution) noexcept nogil:
    """Set the solution's loss, and its points' two nearest medoids."""
    solution.loss = placement.loss
    if placement.nearest.single:
        read_points(<const float*>placement.nearest.first, &placement.nearest, solution)
    else:
        read_points(<const double*>placement.nearest.first, &placement.nearest, solution)
