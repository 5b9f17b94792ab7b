"""Whole columns of a source: a candidate's distances from all the points.

Shortlists overlap from round to round, so a column stays until its place is needed.
"""

from libc.stdint cimport int64_t
from libc.string cimport memcpy, memset

from cymedoids._core.distance cimport Tile, open_panel
from cymedoids._core.runtime.platform cimport ceil_div, round_up
from cymedoids._core.runtime.team cimport (
    Worker,
    allocate,
    allocate_zeros,
    memory_mark,
    release_since,
    run,
)
from cymedoids._core.simd.table cimport COLUMN_STEP, listing, part, pick, real_size, span
from cymedoids._core.source.base cimport is_view, transposed
from cymedoids._core.tiles cimport fetch, task_columns, tile_rows


cdef intp column_bytes(const Source* source) noexcept nogil:
    """One more cache line keeps columns from falling on the same cache sets."""
    return round_up(source.n_points, COLUMN_STEP) * real_size(source.single) + 64


cdef ColumnStore open_store(Team* team, const Source* source, intp capacity) noexcept nogil:
    cdef ColumnStore store
    store.source, store.flipped, store.capacity = source, transposed(source), capacity
    store.points = open_panel(team, &store.flipped, span(0, source.n_points))
    store.copies = not is_view(&store.flipped) or store.points.ids.listed != NULL
    store.columns = <const void**>allocate(team, capacity, sizeof(void*))
    store.holders = <intp*>allocate(team, capacity, sizeof(intp))
    store.places = <int32_t*>allocate(team, source.n_candidates, sizeof(int32_t))
    cdef intp size = column_bytes(source) if store.copies else 0, place
    cdef char* room = <char*>allocate(team, capacity, size)
    if not team.status:
        memset(store.places, -1, source.n_candidates * sizeof(int32_t))
        for place in range(capacity):
            store.columns[place], store.holders[place] = room + place * size, -1
    return store


cdef struct Loading:
    ColumnStore* store
    Picks candidates
    intp width


cdef void load_piece(void* job, intp task, Worker* worker) noexcept nogil:
    cdef Loading* each = <Loading*>job
    cdef ColumnStore* store = each.store
    cdef const Source* flipped = &store.flipped
    cdef Picks points = part(span(0, flipped.n_candidates), task * each.width, each.width), rows
    cdef intp height = tile_rows(flipped, points.count), size = real_size(flipped.single), w, r
    cdef const void** column
    cdef Tile tile
    for w in range(ceil_div(each.candidates.count, height)):
        rows = part(each.candidates, w * height, height)
        if not fetch(worker, flipped, rows, &store.points, points.first, points.count, &tile):
            return
        for r in range(rows.count):
            column = &store.columns[store.places[pick(rows, r)]]
            if store.copies:
                memcpy(<char*>column[0] + points.first * size, tile.rows[r], points.count * size)
            elif task == 0:
                column[0] = tile.rows[r]


cdef void load_columns(Team* team, ColumnStore* store, Picks candidates) noexcept nogil:
    cdef intp n = store.source.n_points
    cdef Loading job = Loading(store, candidates, task_columns(team, &store.flipped, n))
    run(
        team, load_piece, &job, ceil_div(n, job.width),
        (store.source.nanoseconds + (0.5 if store.copies else 0)) * n * candidates.count,
    )


cdef void hold_columns(
    Team* team, ColumnStore* store, Picks candidates, const void** columns
) noexcept nogil:
    """Point at the columns of distinct candidates.

    A column lasts until a call leaves it out and has to load another.
    """
    cdef int64_t mark = memory_mark(team)
    cdef char* wanted = <char*>allocate_zeros(team, store.capacity, 1)
    cdef intp* missing = <intp*>allocate(team, candidates.count, sizeof(intp))
    cdef intp n_missing = 0, place = 0, p, j
    if team.status:
        return
    for p in range(candidates.count):
        j = pick(candidates, p)
        if store.places[j] >= 0:
            wanted[store.places[j]] = True
        else:
            missing[n_missing] = j
            n_missing += 1
    for p in range(n_missing):
        while wanted[place]:
            place += 1
        if store.holders[place] >= 0:
            store.places[store.holders[place]] = -1
        store.holders[place], store.places[missing[p]] = missing[p], <int32_t>place
        place += 1
    load_columns(team, store, listing(missing, n_missing))
    for p in range(candidates.count):
        columns[p] = store.columns[store.places[pick(candidates, p)]]
    release_since(team, mark)
