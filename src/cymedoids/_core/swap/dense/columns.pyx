"""Whole columns of a source, and the loss of some medoids straight from theirs."""

from libc.stdint cimport int64_t
from libc.string cimport memcpy

from cymedoids._core.dispatch cimport kernels
from cymedoids._core.kernels.table cimport COLUMN_STEP, listing, part, real_size, span
from cymedoids._core.runtime.platform cimport ceil_div, round_up
from cymedoids._core.runtime.team cimport Worker, allocate, memory_mark, release_since, run
from cymedoids._core.source.distance cimport (
    Tile,
    fetch,
    is_view,
    open_panel,
    task_columns,
    tile_rows,
    transposed,
)

cdef enum:
    RANKED_POINTS = 1024  # in one task


cdef ColumnReader open_reader(Team* team, const Source* source) noexcept nogil:
    cdef ColumnReader reader
    reader.source, reader.flipped = source, transposed(source)
    reader.points = open_panel(team.caller, &reader.flipped, span(0, source.n_points))
    reader.copies = not is_view(&reader.flipped) or reader.points.ids.listed != NULL
    return reader


cdef inline intp column_bytes(const Source* source) noexcept nogil:
    """One more cache line keeps columns from falling on the same cache sets."""
    return round_up(source.n_points, COLUMN_STEP) * real_size(source.single) + 64


cdef const void** room_for_columns(
    Team* team, const ColumnReader* reader, intp count
) noexcept nogil:
    cdef intp size = column_bytes(reader.source) if reader.copies else 0, c
    cdef const void** columns = <const void**>allocate(team, count, sizeof(void*))
    cdef char* room = <char*>allocate(team, count, size)
    for c in range(count if not team.status else 0):
        columns[c] = room + c * size
    return columns


cdef struct Loading:
    const ColumnReader* reader
    Picks candidates
    const void** columns
    intp width


cdef void load_piece(void* job, intp task, Worker* worker) noexcept nogil:
    cdef Loading* each = <Loading*>job
    cdef const Source* flipped = &each.reader.flipped
    cdef Picks points = part(span(0, flipped.n_candidates), task * each.width, each.width), rows
    cdef intp height = tile_rows(flipped, points.count), size = real_size(flipped.single), w, r
    cdef const void** columns
    cdef Tile tile
    for w in range(ceil_div(each.candidates.count, height)):
        rows, columns = part(each.candidates, w * height, height), each.columns + w * height
        if not fetch(worker, flipped, rows, &each.reader.points, points.first, points.count, &tile):
            return
        for r in range(rows.count):
            if each.reader.copies:
                memcpy(<char*>columns[r] + points.first * size, tile.rows[r], points.count * size)
            elif task == 0:
                columns[r] = tile.rows[r]


cdef void load_columns(
    Team* team, const ColumnReader* reader, Picks candidates, const void** columns
) noexcept nogil:
    """`columns` are from `room_for_columns`."""
    cdef intp n = reader.source.n_points
    cdef Loading job = Loading(reader, candidates, columns, task_columns(team, &reader.flipped, n))
    run(
        team, load_piece, &job, ceil_div(n, job.width),
        (reader.source.nanoseconds + (0.5 if reader.copies else 0)) * n * candidates.count,
    )


cdef Placement open_placement(
    Team* team, ColumnReader* reader, intp k, const void** columns
) noexcept nogil:
    """It has no medoids yet."""
    cdef intp size = column_bytes(reader.source), slot
    cdef intp* medoids = <intp*>allocate(team, k, sizeof(intp))
    cdef char* room = <char*>allocate(team, 3, size)
    cdef Nearest nearest = Nearest(reader.source.single, NULL, NULL, NULL)
    if not team.status:
        nearest.first, nearest.second, nearest.slots = room, room + size, room + 2 * size
        for slot in range(k):
            medoids[slot] = -1
    return Placement(reader, k, medoids, columns, nearest, 0)


cdef struct Ranking:
    const Placement* placement
    const void* leaving
    const void* entering


cdef void rank_piece(void* job, intp task, Worker* worker) noexcept nogil:
    cdef Ranking* each = <Ranking*>job
    cdef const Placement* placement = each.placement
    cdef Picks everybody = span(0, placement.reader.source.n_points)
    kernels.rank_columns(
        &placement.nearest, <const void**>placement.columns, placement.k,
        part(everybody, task * RANKED_POINTS, RANKED_POINTS), each.leaving, each.entering,
    )


cdef void rank_points(
    Team* team, Placement* placement, const void* leaving, const void* entering
) noexcept nogil:
    """Bring the rest up to date with the columns. If only one has changed, name the two."""
    cdef const Source* source = placement.reader.source
    cdef Ranking job = Ranking(placement, leaving, entering)
    cdef const void* costs = placement.nearest.first
    run(
        team, rank_piece, &job, ceil_div(source.n_points, RANKED_POINTS),
        0.015 * column_bytes(source) * placement.k,
    )
    if not team.status:
        placement.loss = kernels.sum_smaller(
            costs, costs, source.single, source.weights, source.n_points
        )


cdef void move_medoids(Team* team, Placement* placement, const intp* medoids) noexcept nogil:
    """For a placement with room of its own for its columns. Those that change are loaded."""
    cdef int64_t mark = memory_mark(team)
    cdef intp k = placement.k, count = 0, slot
    cdef intp* entering = <intp*>allocate(team, k, sizeof(intp))
    cdef const void** columns = <const void**>allocate(team, k, sizeof(void*))
    if team.status:
        return
    for slot in range(k):
        entering[count], columns[count] = medoids[slot], placement.columns[slot]
        count += medoids[slot] != placement.medoids[slot]
    load_columns(team, placement.reader, listing(entering, count), columns)
    count = 0
    for slot in range(k):
        if medoids[slot] != placement.medoids[slot]:
            placement.medoids[slot], placement.columns[slot] = medoids[slot], columns[count]
            count += 1
    rank_points(team, placement, NULL, NULL)
    release_since(team, mark)
