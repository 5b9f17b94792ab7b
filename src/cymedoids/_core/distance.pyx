"""The distance source: tiles of d(point, candidate), whatever they come from.

Every algorithm is written once against `open_panel` and `fetch`.
"""

from libc.stdint cimport uint64_t
from libc.stdio cimport snprintf
from libc.stdlib cimport llabs
from libc.string cimport memcpy, memset

from cymedoids._core.simd.dispatch cimport kernels
from cymedoids._core.simd.table cimport (
    AS_GIVEN,
    BITS,
    BLOCK_BYTES,
    COLUMN_STEP,
    DOUBLE_LANES,
    FLOAT32,
    FLOAT64,
    UINT8,
    WARPING,
    FeatureTile,
    element_size,
    largest_distance,
    listing,
    part,
    pick,
    real_size,
    span,
    value_at,
)
from cymedoids._core.runtime.platform cimport ceil_div, prefetch, real, round_up
from cymedoids._core.runtime.rng cimport random_below
from cymedoids._core.runtime.team cimport (
    BAD_INPUT,
    MESSAGE_SIZE,
    PANEL_BUFFER,
    ROW_BUFFER,
    TILE_BUFFER,
    allocate,
    fail,
    outermost,
    release,
    scratch,
    stopped,
)

include "distance_matrix.pxi"
include "distance_features.pxi"

cdef enum:
    SYMMETRY_SAMPLE = 24
    TILE_BYTES = 256 * 1024  # a tile is reduced while it is still in the second-level cache

cdef double TILE_NANOSECONDS = 10e6  # Ctrl-C is noticed between tiles


cdef Picks resolve(const intp* ids, Picks picks, intp* room) noexcept nogil:
    """The picks as ids of the underlying data: a span where they are consecutive."""
    cdef intp p
    cdef bint consecutive = picks.count > 0
    if ids == NULL and picks.listed == NULL:
        return picks
    for p in range(picks.count):
        room[p] = pick(picks, p) if ids == NULL else ids[pick(picks, p)]
        consecutive &= room[p] == room[0] + p
    return span(room[0], picks.count) if consecutive else listing(room, picks.count)


cdef const intp* listed_ids(Team* team, const intp* ids, Picks picks) noexcept nogil:
    cdef intp* room = <intp*>allocate(team, picks.count, sizeof(intp))
    cdef intp p
    if room != NULL:
        for p in range(picks.count):
            room[p] = pick(picks, p) if ids == NULL else ids[pick(picks, p)]
    return room


cdef bint is_everything(Picks picks, intp count) noexcept nogil:
    return picks.listed == NULL and picks.count == count


cdef Source subset(
    Team* team, const Source* source, Picks points, Picks candidates
) noexcept nogil:
    """Some points, with their weights, and some candidates. Its memory belongs to the team.

    It has `same_points` only if both picks are the same list.
    """
    cdef Source result = source[0]
    cdef double* weights
    cdef uint8_t* eligible
    cdef intp p
    result.n_points, result.n_candidates = points.count, candidates.count
    if not (
        points.listed == candidates.listed
        and points.first == candidates.first
        and points.count == candidates.count
    ):
        result.same_points = result.symmetric = False
    if not is_everything(candidates, source.n_candidates):
        result.candidate_ids = listed_ids(team, source.candidate_ids, candidates)
        if source.eligible != NULL:
            result.eligible = eligible = <uint8_t*>allocate(team, candidates.count, 1)
            if eligible != NULL:
                for p in range(candidates.count):
                    eligible[p] = source.eligible[pick(candidates, p)]
    if not is_everything(points, source.n_points):
        result.point_ids = listed_ids(team, source.point_ids, points)
        if source.weights != NULL:
            result.weights = weights = <double*>allocate(team, points.count, sizeof(double))
            for p in range(points.count if weights != NULL else 0):
                weights[p] = source.weights[pick(points, p)]
    return result


cdef Source transposed(const Source* source) noexcept nogil:
    """The source whose rows are this one's columns. It has no weights."""
    cdef Source result = source[0]
    result.weights, result.eligible = NULL, NULL
    result.n_points, result.n_candidates = source.n_candidates, source.n_points
    result.point_ids, result.candidate_ids = source.candidate_ids, source.point_ids
    result.flipped = not source.flipped
    if source.kind == MATRIX:
        result.points.n_rows = source.points.n_columns
        result.points.n_columns = source.points.n_rows
        result.points.row_stride = source.points.column_stride
        result.points.column_stride = source.points.row_stride
    elif source.kind != CONDENSED:
        result.points, result.candidates = source.candidates, source.points
    return result


cdef intp count_eligible(const Source* source) noexcept nogil:
    cdef intp candidate, count = 0
    if source.eligible == NULL:
        return source.n_candidates
    for candidate in range(source.n_candidates):
        count += source.eligible[candidate] != 0
    return count


cdef Source guide_of(Team* team, const Source* source) noexcept nogil:
    """The source or, if it is a matrix that looks symmetric, its transpose.

    A column of a matrix stored by rows costs a cache miss for each value. Only a sample is
    compared, so the transpose, which is `flipped`, is good for guesses and never for answers. A
    matrix stored by columns gains nothing, but must guess alike to get the same result.
    """
    cdef intp sample[SYMMETRY_SAMPLE]
    cdef Source result = source[0]
    cdef uint64_t state = 0
    cdef double there, back
    cdef bint mirrored = True
    cdef intp r, c
    cdef Tile tile
    if not (source.kind == MATRIX and source.same_points and source.n_points >= 1024):
        return result
    for r in range(SYMMETRY_SAMPLE):
        sample[r] = random_below(&state, source.n_points)
    cdef Picks picks = listing(sample, SYMMETRY_SAMPLE)
    cdef Panel panel = open_panel(team, source, picks)
    if fetch(team.caller, source, picks, &panel, 0, picks.count, &tile):
        for r in range(picks.count):
            for c in range(r):
                there = value_at(tile.rows[r], source.single, c)
                back = value_at(tile.rows[c], source.single, r)
                mirrored &= there - back <= 1e-5 * there and back - there <= 1e-5 * back
        if mirrored:
            result = transposed(source)
            result.weights, result.eligible = source.weights, source.eligible
    close_panel(team, &panel)
    return result


cdef Panel fill_panel(
    Worker* worker, const Source* source, Picks candidates, char* room
) noexcept nogil:
    """`room` has `panel_bytes`, or is NULL after a failure."""
    cdef Panel panel = Panel(candidates, room)
    cdef intp* ids = <intp*>(room + packed_bytes(source, candidates.count))
    if source.serial:
        outermost(worker.team).serial = True
    if worker.team.status:
        return panel
    if candidates.listed != NULL or source.candidate_ids != NULL:
        resolve(source.candidate_ids, candidates, ids)
        panel.ids = listing(ids, candidates.count)
    if source.kind == FEATURES:
        pack_panel(worker, source, &panel)
    return panel


cdef intp panel_bytes(const Source* source, Picks candidates) noexcept nogil:
    cdef bint listed = candidates.listed != NULL or source.candidate_ids != NULL
    return packed_bytes(source, candidates.count) + listed * candidates.count * sizeof(intp)


cdef Panel open_panel(Team* team, const Source* source, Picks candidates) noexcept nogil:
    """Its memory belongs to the team."""
    cdef void* room = allocate(team, 1, panel_bytes(source, candidates))
    return fill_panel(team.caller, source, candidates, <char*>room)


cdef Panel borrow_panel(Worker* worker, const Source* source, Picks candidates) noexcept nogil:
    """A panel for one task, which lasts until the worker borrows another."""
    cdef void* room = scratch(worker, PANEL_BUFFER, panel_bytes(source, candidates))
    return fill_panel(worker, source, candidates, <char*>room)


cdef void replace_in_panel(
    Worker* worker, const Source* source, Panel* panel, intp position, intp candidate
) noexcept nogil:
    """Change one candidate of a panel that was opened on a list."""
    resolve(source.candidate_ids, listing(&candidate, 1), <intp*>panel.ids.listed + position)
    if source.kind == FEATURES:
        pack_candidates(worker, source, panel, position, 1)


cdef void close_panel(Team* team, Panel* panel) noexcept nogil:
    release(team, panel.blocks)
    panel[0] = Panel(span(0, 0), NULL)


cdef bint fetch(
    Worker* worker, const Source* source, Picks points,
    const Panel* panel, intp first, intp count, Tile* tile,
) noexcept nogil:
    """Point `tile.rows[r]` at the distances from points[r] to panel[first:first + count].

    At most MAX_TILE_ROWS points, and `first` is a multiple of COLUMN_STEP. The rows are float32 if
    `source.single`, and last until the worker's next fetch. Returns False if the call must stop.
    """
    return (
        fetch_unchecked(worker, source, points, panel, first, count, tile)
        and check_tile(worker.team, source, points, part(panel.ids, first, count), tile)
    )


cdef bint fetch_unchecked(
    Worker* worker, const Source* source, Picks points,
    const Panel* panel, intp first, intp count, Tile* tile,
) noexcept nogil:
    """`fetch` for a reduction that watches the values itself, and in doubt calls `check_tile`."""
    cdef intp room[MAX_TILE_ROWS]
    cdef Picks columns = part(panel.ids, first, count)
    cdef intp r, size = real_size(source.single)
    # One more cache line keeps the rows from falling on the same cache sets.
    cdef intp stride = round_up(count, COLUMN_STEP) + 64 // size
    cdef char* out
    if stopped(worker):
        return False
    points = resolve(source.point_ids, points, room)

    if is_view(source) and columns.listed == NULL:
        for r in range(points.count):
            tile.rows[r] = row_of(&source.points, pick(points, r)) + columns.first * size
    else:
        out = <char*>scratch(worker, TILE_BUFFER, points.count * stride * size)
        if out == NULL:
            return False
        for r in range(points.count):
            tile.rows[r] = out + r * stride * size
        if source.kind == MATRIX:
            copy_matrix(worker, source, points, columns, out, stride)
        elif source.kind == CONDENSED:
            copy_condensed(worker, source, points, columns, out, stride)
        elif source.kind == FEATURES:
            compute_features(worker, source, points, panel, first, count, out, stride)
        else:
            source.compute(worker, source, points, columns, out, stride)
    memcpy(tile.next_rows, tile.rows, points.count * sizeof(void*))
    return not worker.team.status


cdef void look_ahead(
    const Source* source, Picks points, const Panel* panel, intp first, Tile* tile
) noexcept nogil:
    """Name the points of the next fetch, to bring them from memory while this tile is reduced."""
    cdef intp room[MAX_TILE_ROWS]
    cdef intp r
    if is_view(source) and panel.ids.listed == NULL:
        points = resolve(source.point_ids, points, room)
        for r in range(points.count):
            tile.next_rows[r] = (
                row_of(&source.points, pick(points, r))
                + (panel.ids.first + first) * real_size(source.single)
            )


cdef bint check_tile(
    Team* team, const Source* source, Picks points, Picks columns, const Tile* tile
) noexcept nogil:
    """Whether all its distances are valid. `columns` are a part of a panel's ids."""
    cdef double value, high = largest_distance(source.single)
    cdef double low = <float>-source.noise if source.single else -source.noise
    cdef intp r, c, row, column
    cdef char* message
    cdef const char* rule
    for r in range(0 if source.checked else points.count):
        if kernels.all_within(
            tile.rows[r], source.single, columns.count, low, high,
            tile.rows[min(r + 1, points.count - 1)],
        ):
            continue
        c = 0
        while c + 1 < columns.count and low <= value_at(tile.rows[r], source.single, c) <= high:
            c += 1
        value = value_at(tile.rows[r], source.single, c)
        row, column = pick(points, r), pick(columns, c)
        if source.point_ids != NULL:
            row = source.point_ids[row]
        if source.flipped:
            row, column = column, row
        if value != value:
            rule = "distances cannot be NaN"
        elif value < 0:
            rule = "distances cannot be negative"
        else:
            rule = "distances must be finite and below 1e280; use a smaller, finite cost"
        message = fail(team, BAD_INPUT)
        if message != NULL:
            snprintf(
                message, MESSAGE_SIZE, "the distance at [%zd, %zd] is %g: %s",
                row, column, value, rule,
            )
        return False
    return True


cdef void note_full_pass(Team* team, Source* source) noexcept nogil:
    """Say that every distance has been fetched, so that later tiles need no check."""
    if not team.status:
        source.checked = True


cdef bint reads_across(const Source* source) noexcept nogil:
    """Whether tiles cut across the memory order, so that consecutive points are much faster."""
    if source.kind == MATRIX:
        return llabs(source.points.row_stride) < llabs(source.points.column_stride)
    return source.kind == CONDENSED


cdef intp tile_columns(const Source* source) noexcept nogil:
    """The widest tile that is efficient."""
    if source.kind == MATRIX and not reads_across(source):
        return 16384 // real_size(source.single)
    if source.nanoseconds * 512 > TILE_NANOSECONDS / 16:
        return COLUMN_STEP
    return (1024 if reads_across(source) else 4096) // real_size(source.single)


cdef intp tile_rows(const Source* source, intp n_columns) noexcept nogil:
    """How many points to fetch at once against `n_columns` candidates."""
    n_columns = max(n_columns, 1)
    cdef intp rows = max(TILE_BYTES // real_size(source.single) // n_columns // 16, 1) * 16
    cdef double affordable = TILE_NANOSECONDS / (source.nanoseconds * n_columns)
    return max(1, <intp>min(<double>min(rows, <intp>MAX_TILE_ROWS), affordable))


cdef intp task_columns(Team* team, const Source* source, intp n_columns) noexcept nogil:
    """A tile width that splits `n_columns` evenly among the threads."""
    cdef intp n_tasks = round_up(ceil_div(max(n_columns, 1), tile_columns(source)), team.n_threads)
    return round_up(ceil_div(max(n_columns, 1), n_tasks), COLUMN_STEP)
