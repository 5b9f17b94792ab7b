# A few points against everything. Lanes run along each point's row.

cdef enum:
    ROW_PIECES = 2  # fixed, so that the number of threads cannot change a sum


cdef struct RowSums:
    const Source* source
    Picks points
    const Panel* everyone
    const intp* labels
    intp n_labels
    double* pieces  # [point, piece, label]


cdef inline void add_by_label(
    const real* row, intp count, const intp* labels, const double* weights, double* sums
) noexcept nogil:
    cdef intp j
    if weights == NULL:
        for j in range(count):
            sums[labels[j]] += row[j]
    else:
        for j in range(count):
            sums[labels[j]] += weights[j] * row[j]


cdef void sum_row_piece(void* job, intp task, Worker* worker) noexcept nogil:
    cdef RowSums* each = <RowSums*>job
    cdef const Source* source = each.source
    cdef intp length = round_up(ceil_div(source.n_points, ROW_PIECES), COLUMN_STEP), count
    cdef intp first = task % ROW_PIECES * length, stop = min(first + length, source.n_points)
    cdef double* sums = each.pieces + task * each.n_labels
    cdef const double* weights
    cdef Picks point = part(each.points, task // ROW_PIECES, 1)
    cdef Tile tile
    memset(sums, 0, each.n_labels * sizeof(double))
    while first < stop:
        count = min(tile_columns(source), stop - first)
        if not fetch(worker, source, point, each.everyone, first, count, &tile):
            return
        weights = source.weights + first if source.weights != NULL else NULL
        if source.single:
            add_by_label(<const float*>tile.rows[0], count, each.labels + first, weights, sums)
        else:
            add_by_label(<const double*>tile.rows[0], count, each.labels + first, weights, sums)
        first += count


cdef void sum_rows_by_label(
    Team* team, const Source* source, Picks points, const Panel* everyone,
    const intp* labels, intp n_labels, double* out,
) noexcept nogil:
    """Add to out[p, label] the weighted distances from points[p] to the points with that label."""
    cdef int64_t mark = memory_mark(team)
    cdef intp n_tasks = points.count * ROW_PIECES, task, label
    cdef RowSums job = RowSums(
        source, points, everyone, labels, n_labels,
        <double*>allocate(team, n_tasks * n_labels, sizeof(double)),
    )
    run(
        team, sum_row_piece, &job, n_tasks,
        (source.nanoseconds + 1) * points.count * source.n_points,
    )
    for task in range(n_tasks if not team.status else 0):
        for label in range(n_labels):
            out[task // ROW_PIECES * n_labels + label] += job.pieces[task * n_labels + label]
    release_since(team, mark)


cdef void lower_to_row(
    Worker* worker, const Source* source, intp point, const Panel* panel, double* least
) noexcept nogil:
    cdef Tile tile
    cdef intp j
    if fetch(worker, source, span(point, 1), panel, 0, panel.ids.count, &tile):
        for j in range(panel.ids.count):
            least[j] = min(least[j], max(value_at(tile.rows[0], source.single, j), 0.0))
