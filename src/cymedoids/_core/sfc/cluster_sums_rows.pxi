# One point against everything. Lanes run along its row.

cdef enum:
    ROW_PIECES = 2  # fixed, so that the number of threads cannot change a sum


cdef struct RowSums:
    const Source* source
    intp point
    const Panel* everyone
    const intp* labels
    intp n_labels
    double* pieces  # [piece, label], zero at first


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
    cdef intp first = task * length, stop = min(first + length, source.n_points)
    cdef double* sums = each.pieces + task * each.n_labels
    cdef const double* weights
    cdef Tile tile
    while first < stop:
        count = min(tile_columns(source), stop - first)
        if not fetch(worker, source, span(each.point, 1), each.everyone, first, count, &tile):
            return
        weights = source.weights + first if source.weights != NULL else NULL
        if source.single:
            add_by_label(<const float*>tile.rows[0], count, each.labels + first, weights, sums)
        else:
            add_by_label(<const double*>tile.rows[0], count, each.labels + first, weights, sums)
        first += count


cdef void lower_to_row(
    Worker* worker, const Source* source, intp point, const Panel* panel, double* least
) noexcept nogil:
    cdef Tile tile
    cdef intp j
    if fetch(worker, source, span(point, 1), panel, 0, panel.ids.count, &tile):
        for j in range(panel.ids.count):
            least[j] = min(least[j], max(value_at(tile.rows[0], source.single, j), 0.0))
