"""The one threaded scan: it hands tiles of distances to a visitor while they are in the cache.

`scan_rows` gives each point to one thread, and `scan_columns` each candidate. A thread meets its
tiles in order, so a visitor that writes only to its own points, or its own candidates, needs no
lock and gets the same result from any number of threads.
"""

from libc.stdio cimport snprintf

from cymedoids._core.distance cimport (
    MAX_TILE_ROWS,
    borrow_panel,
    close_panel,
    distance_at,
    fetch_unchecked,
    open_panel,
    row_of,
)
from cymedoids._core.runtime.platform cimport ceil_div, round_up
from cymedoids._core.runtime.team cimport BAD_INPUT, MESSAGE_SIZE, fail, outermost, run
from cymedoids._core.runtime.views cimport view, view_rows
from cymedoids._core.simd.dispatch cimport kernels
from cymedoids._core.simd.table cimport COLUMN_STEP, largest_distance, part, pick, real_size, span
from cymedoids._core.source.base cimport MATRIX, is_view, reads_across, resolve

cdef enum:
    TILE_BYTES = 256 * 1024  # a tile is reduced while it is still in the second-level cache
    ROW_STEP = 16            # kernels take this many rows at once
    # The widest tiles that were efficient, by what a row of one costs to make.
    VIEWED_ROW_BYTES = 16384
    COMPUTED_ROW_BYTES = 4096
    GATHERED_ROW_BYTES = 1024

cdef double TILE_NANOSECONDS = 10e6  # Ctrl-C is noticed between tiles
cdef double POINT_NANOSECONDS = 5    # what a visitor takes for a row, however short


cdef intp tile_columns(const Source* source) noexcept nogil:
    """The widest tile that is efficient."""
    cdef intp size = real_size(source.single)
    if source.kind == MATRIX and not reads_across(source):
        return VIEWED_ROW_BYTES // size
    if source.nanoseconds * (COMPUTED_ROW_BYTES // 8) * ROW_STEP > TILE_NANOSECONDS:
        return COLUMN_STEP
    return (GATHERED_ROW_BYTES if reads_across(source) else COMPUTED_ROW_BYTES) // size


cdef intp tile_rows(const Source* source, intp n_columns) noexcept nogil:
    """How many points to fetch at once against `n_columns` candidates."""
    n_columns = max(n_columns, 1)
    cdef intp n_steps = TILE_BYTES // real_size(source.single) // n_columns // ROW_STEP
    cdef intp cached = min(max(n_steps, 1) * ROW_STEP, <intp>MAX_TILE_ROWS)
    return max(1, <intp>min(<double>cached, TILE_NANOSECONDS / (source.nanoseconds * n_columns)))


cdef intp task_columns(Team* team, const Source* source, intp n_columns) noexcept nogil:
    """A tile width that splits `n_columns` evenly among the threads."""
    cdef intp n_tasks = round_up(ceil_div(max(n_columns, 1), tile_columns(source)), team.n_threads)
    return round_up(ceil_div(max(n_columns, 1), n_tasks), COLUMN_STEP)


cdef bint fetch(
    Worker* worker, const Source* source, Picks points,
    const Panel* panel, intp first, intp count, Tile* tile,
) noexcept nogil:
    """One checked tile, as from `fetch_unchecked`. For more than one, use a scan."""
    return (
        fetch_unchecked(worker, source, points, panel, first, count, tile)
        and check_tile(worker.team, source, points, part(panel.ids, first, count), tile)
    )


cdef bint check_tile(
    Team* team, const Source* source, Picks points, Picks columns, const Tile* tile
) noexcept nogil:
    """Whether all its distances are valid. `columns` are a part of a panel's ids."""
    cdef double high = largest_distance(source.single)
    cdef double low = <float>-source.noise if source.single else -source.noise
    cdef intp r, c = 0
    if source.checked:
        return True
    for r in range(points.count):
        if not kernels.all_within(
            tile.rows[r], source.single, columns.count, low, high,
            tile.rows[min(r + 1, points.count - 1)],
        ):
            while c + 1 < columns.count and low <= distance_at(tile, r, c) <= high:
                c += 1
            refuse(team, source, pick(points, r), pick(columns, c), distance_at(tile, r, c))
            return False
    return True


cdef void refuse(
    Team* team, const Source* source, intp row, intp column, double value
) noexcept nogil:
    cdef char* message = fail(team, BAD_INPUT)
    cdef const char* rule = (
        "must be finite and below 1e280; only kmedoids and cover take forbidden pairs, in a matrix"
    )
    if source.point_ids != NULL:
        row = source.point_ids[row]
    if source.flipped:
        row, column = column, row
    if value != value:
        rule = "cannot be NaN"
    elif value < 0:
        rule = "cannot be negative"
    if message != NULL:
        snprintf(
            message, MESSAGE_SIZE, "the distance at [%zd, %zd] is %g: distances %s",
            row, column, value, rule,
        )


cdef void look_ahead(
    const Source* source, Picks points, const Panel* panel, intp first, Tile* tile
) noexcept nogil:
    """Name the points of the next fetch, to bring them from memory while this tile is reduced."""
    cdef intp ids[MAX_TILE_ROWS]
    cdef intp r, offset = (panel.ids.first + first) * real_size(source.single)
    if is_view(source) and panel.ids.listed == NULL:
        points = resolve(source.point_ids, points, view(&ids[0], points.count))
        for r in range(points.count):
            tile.next_rows[r] = row_of(&source.points, pick(points, r)) + offset


cdef Scan plan_scan(
    const Source* source, Picks points, Picks candidates,
    VisitFloats visit_floats, VisitDoubles visit_doubles, void* job,
) noexcept nogil:
    """Pass one fused visitor twice, as `visit[float], visit[double]`. It gets `job` back."""
    return Scan(
        source, points, candidates, visit_floats, visit_doubles, job,
        panel=NULL, height=0, width=0, bands_per_task=1, upper_triangle=False,
        visitor_checks=False, nanoseconds=0.2,
    )


cdef void shape_tiles(Scan* scan, intp n_columns) noexcept nogil:
    scan.width = scan.width or max(n_columns, 1)
    scan.height = scan.height or tile_rows(scan.source, min(scan.width, n_columns))


cdef bint visit_tile(const Scan* scan, Picks ids, Tile* tile) noexcept nogil:
    """Returns whether to go on. `ids` are the tile's part of the panel's."""
    cdef Team* team = tile.worker.team
    cdef intp n_rows = tile.points.count
    if not (scan.visitor_checks or check_tile(team, scan.source, tile.points, ids, tile)):
        return False
    tile.rows[n_rows], tile.doubtful, tile.last = tile.next_rows[0], False, False
    if tile.single:
        scan.visit_floats(scan.job, tile, view_rows(<const float**>tile.rows, n_rows, ids.count))
    else:
        scan.visit_doubles(scan.job, tile, view_rows(<const double**>tile.rows, n_rows, ids.count))
    if tile.doubtful and not check_tile(team, scan.source, tile.points, ids, tile):
        return False
    return not tile.last


cdef void scan_block(Worker* worker, Scan scan, Picks rows, Picks columns) noexcept nogil:
    """Visit spans of the scan's rows and columns on this thread, a band of rows at a time."""
    cdef intp row_end = rows.first + rows.count, column_end = columns.first + columns.count
    cdef intp row = rows.first, column, left = columns.first, count
    cdef intp shift = 0  # from the scan's columns to the panel's
    cdef Panel borrowed
    cdef Picks next_band
    cdef Tile tile
    shape_tiles(&scan, columns.count)
    if scan.panel == NULL:
        borrowed = borrow_panel(worker, scan.source, part(scan.candidates, left, columns.count))
        scan.panel, shift = &borrowed, left
    while row < row_end:
        tile.worker, tile.first_row = worker, row
        tile.points = part(scan.points, row, min(scan.height, row_end - row))
        next_band = part(scan.points, row + scan.height, tile.points.count)
        if scan.upper_triangle:
            left = max(columns.first, row // COLUMN_STEP * COLUMN_STEP)
        column = left
        while column < column_end:
            tile.first_column, count = column, min(scan.width, column_end - column)
            if not fetch_unchecked(
                worker, scan.source, tile.points, scan.panel, column - shift, count, &tile
            ):
                return
            if column + count < column_end:
                look_ahead(scan.source, tile.points, scan.panel, column + count - shift, &tile)
            else:
                look_ahead(scan.source, next_band, scan.panel, left - shift, &tile)
            if not visit_tile(&scan, part(scan.panel.ids, column - shift, count), &tile):
                return
            column += count
        row += scan.height


cdef void scan_in_task(Worker* worker, Scan scan) noexcept nogil:
    """The whole scan on this thread. Without a panel, it takes the worker's borrowed one."""
    scan_block(worker, scan, span(0, scan.points.count), span(0, scan.candidates.count))


cdef void scan_bands(void* job, intp task, Worker* worker) noexcept nogil:
    cdef const Scan* scan = <Scan*>job
    cdef intp share = scan.height * scan.bands_per_task
    cdef Picks rows = part(span(0, scan.points.count), task * share, share)
    scan_block(worker, scan[0], rows, span(0, scan.candidates.count))


cdef void scan_strip(void* job, intp task, Worker* worker) noexcept nogil:
    cdef const Scan* scan = <Scan*>job
    cdef Picks columns = part(span(0, scan.candidates.count), task * scan.width, scan.width)
    scan_block(worker, scan[0], span(0, scan.points.count), columns)


cdef double nanoseconds_for(const Scan* scan) noexcept nogil:
    cdef double pair = scan.source.nanoseconds + scan.nanoseconds
    return scan.points.count * (POINT_NANOSECONDS + pair * scan.candidates.count)


cdef void scan_rows(Team* team, Scan scan) noexcept nogil:
    """The threads split the points."""
    cdef Panel panel = Panel(span(0, 0), NULL)
    if scan.panel == NULL:
        panel = open_panel(team, scan.source, scan.candidates)
        scan.panel = &panel
    shape_tiles(&scan, scan.candidates.count)
    cdef intp n_tasks = ceil_div(scan.points.count, scan.height * scan.bands_per_task)
    run(team, scan_bands, &scan, n_tasks, nanoseconds_for(&scan))
    close_panel(team, &panel)


cdef void scan_columns(Team* team, Scan scan) noexcept nogil:
    """The threads split the candidates. Without a panel, each prepares its own."""
    if scan.source.serial:
        outermost(team).serial = True
    scan.width = scan.width or task_columns(team, scan.source, scan.candidates.count)
    shape_tiles(&scan, scan.candidates.count)
    cdef intp n_tasks = ceil_div(scan.candidates.count, scan.width)
    run(team, scan_strip, &scan, n_tasks, nanoseconds_for(&scan))
