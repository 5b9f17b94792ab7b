# A pass down some columns of the source. Threads split the columns, and each column meets its
# rows in order, so the number of threads cannot change a result.

cdef enum:
    SCAN_WIDTH = 512  # so many lists can be appended to without leaving the cache

# The tile holds the distances from `rows` to the scanned columns [first:first + count].
ctypedef void (*VisitTile)(
    void* job, const Tile* tile, Picks rows, intp first, intp count
) noexcept nogil

cdef struct Scan:
    const Source* source
    Panel panel
    intp width
    VisitTile visit
    void* job


cdef void scan_block(void* job, intp task, Worker* worker) noexcept nogil:
    cdef const Scan* scan = <Scan*>job
    cdef intp first = task * scan.width, count = min(scan.width, scan.panel.ids.count - first)
    cdef intp height = tile_rows(scan.source, count), window
    cdef Picks rows
    cdef Tile tile
    for window in range(ceil_div(scan.source.n_points, height)):
        rows = part(span(0, scan.source.n_points), window * height, height)
        if not fetch(worker, scan.source, rows, &scan.panel, first, count, &tile):
            return
        scan.visit(scan.job, &tile, rows, first, count)


cdef void scan_columns(
    Team* team, const Source* source, Picks columns, VisitTile visit, void* job
) noexcept nogil:
    cdef Scan scan = Scan(
        source, open_panel(team, source, columns),
        min(<intp>SCAN_WIDTH, task_columns(team, source, columns.count)), visit, job,
    )
    run(
        team, scan_block, &scan, ceil_div(columns.count, scan.width),
        (source.nanoseconds + 0.2) * source.n_points * columns.count,
    )
    close_panel(team, &scan.panel)
