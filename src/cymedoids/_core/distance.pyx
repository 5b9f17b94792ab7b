"""The distance loops: a tile of d(point, candidate) from a matrix, features or a function.

Candidates are packed once, into a panel; points are read where they lie. The arithmetic of each
metric is a vector kernel in `simd/`.
"""

from libc.string cimport memcpy, memset

from cymedoids._core.runtime.platform cimport ceil_div, prefetch, real, round_up
from cymedoids._core.runtime.team cimport (
    PANEL_BUFFER,
    ROW_BUFFER,
    TILE_BUFFER,
    allocate,
    outermost,
    release,
    scratch,
    stopped,
)
from cymedoids._core.runtime.views cimport address, view, view_2d
from cymedoids._core.simd.coarse.table cimport (
    COARSE_LANES,
    Centre,
    CoarseBlock,
    CoarseRow,
    CoarseTile,
    coarse_block_bytes,
    coarse_row_bytes,
)
from cymedoids._core.simd.dispatch cimport coarse_kernels, kernels
from cymedoids._core.simd.table cimport (
    AS_GIVEN,
    BITS,
    BLOCK_BYTES,
    COLUMN_STEP,
    DOUBLE_LANES,
    FLOAT32,
    FLOAT64,
    ROOT_OF_SQUARES,
    UINT8,
    UNIT_LENGTH,
    FeatureTile,
    Metric,
    element_size,
    listing,
    part,
    pick,
    real_size,
    span,
)
from cymedoids._core.source.base cimport (
    COARSE,
    CONDENSED,
    FEATURES,
    MATRIX,
    is_view,
    picks_of,
    reads_across,
    resolve,
)

cdef enum:
    CACHE_LINE = 64
    BATCH_VALUES = 1024  # short rows are encoded together, or the calls would outweigh the work
    BATCHES_AHEAD = 4    # of rows, that are on their way from memory while one is encoded
    BLOCKS_BETWEEN_POLLS = 64


cdef void copy_rows(const Array* array, Picks rows, Picks columns, real[:, ::1] out) noexcept nogil:
    cdef const char* lines[MAX_TILE_ROWS]
    cdef intp r
    for r in range(rows.count):
        lines[r] = row_of(array, pick(rows, r))
    kernels.copy_lines(
        lines, rows.count, array.element, array.column_stride, columns,
        False, real is float, address(out[0]), out.shape[1],
    )


cdef void copy_matrix(
    Worker* worker, const Source* source, Picks rows, Picks columns, real[:, ::1] out
) noexcept nogil:
    cdef const Array* matrix = &source.points
    cdef intp c
    if rows.count == 1 or not reads_across(source):
        copy_rows(matrix, rows, columns, out)
        return
    cdef const char** lines = <const char**>scratch(
        worker, ROW_BUFFER, columns.count * sizeof(char*)
    )
    if lines == NULL:
        return
    for c in range(columns.count):
        lines[c] = matrix.data + pick(columns, c) * matrix.column_stride
    kernels.copy_lines(
        lines, columns.count, matrix.element, matrix.row_stride, rows,
        True, real is float, address(out[0]), out.shape[1],
    )


cdef inline const char* condensed_line(const Array* vector, intp i) noexcept nogil:
    """Where row i would begin if it were whole: it is stored from column i + 1 on."""
    return vector.data + (i * (2 * vector.n_rows - i - 3) // 2 - 1) * vector.column_stride


cdef void copy_condensed(
    Worker* worker, const Array* vector, Picks rows, Picks columns, real[:, ::1] out, intp left
) noexcept nogil:
    """Fill `out` from its column `left` on.

    Columns before every row are read as columns, those after as rows; the rest is halved.
    """
    cdef intp lowest = vector.n_rows, highest = 0, before = 0, after = columns.count
    cdef intp r, c, i, j, half
    cdef const char** lines = <const char**>scratch(
        worker, ROW_BUFFER, max(rows.count, columns.count) * sizeof(char*)
    )
    if lines == NULL:
        return
    for r in range(rows.count):
        lowest, highest = min(lowest, pick(rows, r)), max(highest, pick(rows, r))

    while before < columns.count and pick(columns, before) < lowest:
        lines[before] = condensed_line(vector, pick(columns, before))
        before += 1
    kernels.copy_lines(
        lines, before, vector.element, vector.column_stride, rows,
        True, real is float, &out[0, left], out.shape[1],
    )

    while after > before and pick(columns, after - 1) > highest:
        after -= 1
    for r in range(rows.count):
        lines[r] = condensed_line(vector, pick(rows, r))
    kernels.copy_lines(
        lines, rows.count, vector.element, vector.column_stride,
        part(columns, after, columns.count), False, real is float, &out[0, left + after],
        out.shape[1],
    )

    columns, left = part(columns, before, after - before), left + before
    # The kernel transposes blocks of 8 × 8, so smaller pieces are quicker cell by cell.
    if rows.count > 1 and columns.count > (8 if rows.count > 8 else 32):
        half = round_up(rows.count // 2, 8) if rows.count > 8 else rows.count // 2
        copy_condensed(worker, vector, part(rows, 0, half), columns, out, left)
        copy_condensed(worker, vector, part(rows, half, rows.count), columns, out[half:], left)
        return
    for r in range(rows.count):
        i = pick(rows, r)
        for c in range(columns.count):
            j = pick(columns, c)
            out[r, left + c] = 0 if i == j else (
                <const real*>(condensed_line(vector, min(i, j)) + max(i, j) * vector.column_stride)
            )[0]


cdef void prefetch_rows(const Array* features, Picks rows) noexcept nogil:
    cdef intp size = element_size(features.element), length = features.n_columns * size, r, line
    if features.column_stride != size:
        return
    for r in range(rows.count):
        for line in range(ceil_div(length, CACHE_LINE)):
            prefetch(row_of(features, pick(rows, r)) + <intp>CACHE_LINE * line)
        prefetch(row_of(features, pick(rows, r)) + length - 1)


cdef inline bint needs_no_encoding(const Source* source, const Array* features) noexcept nogil:
    return (
        source.metric.encoding == AS_GIVEN
        and source.metric.input_scale == 1
        and features.element == (FLOAT32 if source.single else FLOAT64)
        and features.column_stride == real_size(source.single)
    )


# The worker's room for encoded rows, and after them for working in.
cdef struct Encoded:
    char* rows
    double* room
    intp batch  # the rows that fit the room


cdef Encoded room_to_encode(Worker* worker, const Source* source, intp n_rows) noexcept nogil:
    """Its rows are NULL after a failure."""
    cdef const Metric* metric = &source.metric
    cdef intp width = max(metric.width, metric.n_features)
    cdef intp batch = max(1, min(<intp>DOUBLE_LANES, <intp>BATCH_VALUES // width))
    cdef intp size = round_up(n_rows * metric.width * real_size(source.single), CACHE_LINE)
    cdef intp n_values = width * max(DOUBLE_LANES * metric.work_blocks, batch)
    cdef char* rows = <char*>scratch(worker, ROW_BUFFER, size + n_values * sizeof(double))
    return Encoded(rows, <double*>(rows + size), batch)


cdef void encode_bits(
    const Metric* metric, const Array* features, Picks rows, double* room, double[:, ::1] out
) noexcept nogil:
    cdef intp r, count = metric.n_features
    for r in range(rows.count):
        if element_size(features.element) == 1 and features.column_stride == 1:
            kernels.pack_bits(metric, row_of(features, pick(rows, r)), UINT8, &out[r, 0])
        else:
            copy_rows(features, part(rows, r, 1), span(0, count), view_2d(room, 1, count))
            kernels.pack_bits(metric, room, FLOAT64, &out[r, 0])


cdef void encode_unit_rows(
    const Array* features, Picks rows, intp rows_ahead, float[:, ::1] out
) noexcept nogil:
    """Embeddings under cosine are common enough to be spared the detour through float64."""
    cdef bint is_plain = features.element == FLOAT32 and features.column_stride == sizeof(float)
    cdef intp count = features.n_columns, r
    cdef const float* row
    cdef Picks scattered = rows if rows.listed != NULL else span(0, 0)
    prefetch_rows(features, part(scattered, 0, rows_ahead))
    for r in range(rows.count):
        prefetch_rows(features, part(scattered, r + rows_ahead, 1))
        row = <const float*>row_of(features, pick(rows, r))
        if not is_plain:
            copy_rows(features, part(rows, r, 1), span(0, count), out[r:])
            row = &out[r, 0]
        kernels.floats_to_unit_length(row, count, &out[r, 0])


cdef void encode_rows(
    const Metric* metric, const Array* features, Picks rows, Encoded encoded, real[:, ::1] out
) noexcept nogil:
    """Turn rows of features into what the metric's kernel reads."""
    cdef intp b, r, most = encoded.batch
    cdef double[:, ::1] room = view_2d(encoded.room, most, metric.width)
    cdef Picks batch, columns = span(0, metric.n_features)
    if metric.encoding == AS_GIVEN and metric.input_scale == 1:
        copy_rows(features, rows, columns, out)
        return
    if real is double and metric.encoding == BITS:
        encode_bits(metric, features, rows, encoded.room, out)
        return
    if real is float and metric.encoding == UNIT_LENGTH:
        encode_unit_rows(features, rows, BATCHES_AHEAD * most, out)
        return
    prefetch_rows(features, part(rows, 0, BATCHES_AHEAD * most))
    for b in range(ceil_div(rows.count, most)):
        batch = part(rows, b * most, most)
        prefetch_rows(features, part(rows, (b + BATCHES_AHEAD) * most, most))
        copy_rows(features, batch, columns, room)
        for r in range(batch.count):
            kernels.encode(metric, &room[r, 0])
        kernels.copy_lines(
            <const char**>&encoded.room, 1, FLOAT64, sizeof(double),
            span(0, batch.count * metric.width), False, real is float, &out[b * most, 0], 0,
        )


cdef void pack_lanes(
    Worker* worker, const Source* source, Picks ids, intp lane, real[:, ::1] block
) noexcept nogil:
    """Encode candidates and store them as a block's lanes, from `lane` on: [feature, lane]."""
    cdef const char* lines[COLUMN_STEP]
    cdef Encoded encoded = room_to_encode(worker, source, ids.count)
    cdef real[:, ::1] rows = view_2d(<real*>encoded.rows, ids.count, block.shape[0])
    cdef intp r
    if encoded.rows == NULL:
        return
    if needs_no_encoding(source, &source.candidates):
        for r in range(ids.count):
            lines[r] = row_of(&source.candidates, pick(ids, r))
    else:
        encode_rows(&source.metric, &source.candidates, ids, encoded, rows)
        for r in range(ids.count):
            lines[r] = <const char*>&rows[r, 0]
    kernels.copy_lines(
        lines, ids.count, FLOAT32 if real is float else FLOAT64, sizeof(real),
        span(0, block.shape[0]), True, real is float, &block[0, lane], block.shape[1],
    )


cdef inline intp block_lanes(const Source* source) noexcept nogil:
    return BLOCK_BYTES // real_size(source.single)


cdef inline char* block_of(const Source* source, const Panel* panel, intp position) noexcept nogil:
    return panel.blocks + position // block_lanes(source) * source.metric.width * BLOCK_BYTES


cdef void pack_candidates(
    Worker* worker, const Source* source, Panel* panel, intp first, intp count
) noexcept nogil:
    """Pack panel[first:first + count], which lie in one block."""
    cdef intp lanes = block_lanes(source), width = source.metric.width
    cdef Picks ids = part(panel.ids, first, count)
    cdef char* block = block_of(source, panel, first)
    if source.single:
        pack_lanes(worker, source, ids, first % lanes, view_2d(<float*>block, width, lanes))
    else:
        pack_lanes(worker, source, ids, first % lanes, view_2d(<double*>block, width, lanes))


cdef inline intp coarse_offset(const Source* source, intp n_blocks) noexcept nogil:
    return n_blocks * coarse_block_bytes(source.metric.width, coarse_kernels.code_size)


cdef bint find_coarse_rows(
    Worker* worker, const Source* source, const Array* side, Picks ids, const CoarseRow** rows
) noexcept nogil:
    """A source with a centre as its context holds features, which are rounded for each use."""
    cdef const Centre* centre = <const Centre*>source.context
    cdef intp width = source.metric.width, r
    if centre == NULL:
        for r in range(ids.count):
            rows[r] = <const CoarseRow*>row_of(side, pick(ids, r))
        return True
    cdef Source exact = source[0]
    exact.points, exact.single = side[0], centre.single
    cdef Encoded encoded = encode_points(worker, &exact, ids)
    cdef char* out = room_to_encode(worker, &exact, ids.count).rows  # over rows already rounded
    if encoded.rows == NULL:
        return False
    for r in range(ids.count):
        rows[r] = <CoarseRow*>(out + r * coarse_row_bytes(width))
        coarse_kernels.round_row(
            encoded.rows + r * width * real_size(exact.single), centre[0], width,
            <float*>encoded.room, <CoarseRow*>rows[r],
        )
    return True


cdef void pack_coarse_block(
    Worker* worker, const Source* source, Panel* panel, intp block
) noexcept nogil:
    """A short block repeats its last candidate."""
    cdef const CoarseRow* rows[COARSE_LANES]
    cdef Picks ids = part(panel.ids, block * COARSE_LANES, COARSE_LANES)
    cdef intp lane
    if not find_coarse_rows(worker, source, &source.candidates, ids, rows):
        return
    for lane in range(ids.count, COARSE_LANES):
        rows[lane] = rows[ids.count - 1]
    coarse_kernels.pack(
        rows, source.metric.width, <CoarseBlock*>(panel.blocks + coarse_offset(source, block))
    )


cdef intp packed_bytes(const Source* source, intp count) noexcept nogil:
    if source.kind == COARSE:
        return coarse_offset(source, ceil_div(count, COARSE_LANES))
    if source.kind != FEATURES:
        return 0
    return ceil_div(count, block_lanes(source)) * source.metric.width * BLOCK_BYTES


cdef intp panel_bytes(const Source* source, Picks candidates) noexcept nogil:
    cdef bint listed = candidates.listed != NULL or source.candidate_ids != NULL
    return packed_bytes(source, candidates.count) + listed * candidates.count * sizeof(intp)


cdef Panel fill_panel(
    Worker* worker, const Source* source, Picks candidates, char* room
) noexcept nogil:
    """`room` has `panel_bytes`, or is NULL after a failure."""
    cdef Panel panel = Panel(candidates, room)
    cdef intp lanes = block_lanes(source), count = candidates.count, block
    cdef intp[::1] ids = view(<intp*>(room + packed_bytes(source, count)), count)
    if source.serial:
        outermost(worker.team).serial = True
    if worker.team.status:
        return panel
    if candidates.listed != NULL or source.candidate_ids != NULL:
        resolve(source.candidate_ids, candidates, ids)
        panel.ids = picks_of(ids)
    if source.kind != FEATURES and source.kind != COARSE:
        return panel
    if source.kind == FEATURES and count % lanes:
        memset(block_of(source, &panel, count), 0, packed_bytes(source, 1))
    prefetch_rows(&source.candidates, part(panel.ids, 0, lanes))
    for block in range(ceil_div(count, lanes)):
        if (block + 1) % BLOCKS_BETWEEN_POLLS == 0 and stopped(worker):
            break
        prefetch_rows(&source.candidates, part(panel.ids, (block + 1) * lanes, lanes))
        if source.kind == COARSE:
            pack_coarse_block(worker, source, &panel, block)
        else:
            pack_candidates(worker, source, &panel, block * lanes, lanes)
    return panel


cdef Panel open_panel(Team* team, const Source* source, Picks candidates) noexcept nogil:
    """Its memory belongs to the team."""
    cdef char* room = <char*>allocate(team, 1, panel_bytes(source, candidates))
    return fill_panel(team.caller, source, candidates, room)


cdef Panel borrow_panel(Worker* worker, const Source* source, Picks candidates) noexcept nogil:
    """A panel for one task, which lasts until the worker borrows another."""
    cdef char* room = <char*>scratch(worker, PANEL_BUFFER, panel_bytes(source, candidates))
    return fill_panel(worker, source, candidates, room)


cdef void replace_in_panel(
    Worker* worker, const Source* source, Panel* panel, intp position, intp candidate
) noexcept nogil:
    """Change one candidate of a panel that was opened on a list."""
    resolve(source.candidate_ids, listing(&candidate, 1), view(panel.ids.listed + position, 1))
    if source.kind == FEATURES:
        pack_candidates(worker, source, panel, position, 1)
    elif source.kind == COARSE:
        pack_coarse_block(worker, source, panel, position // COARSE_LANES)


cdef void close_panel(Team* team, Panel* panel) noexcept nogil:
    release(team, panel.blocks)
    panel[0] = Panel(span(0, 0), NULL)


cdef bint worker_stopped(void* worker) noexcept nogil:
    return stopped(<Worker*>worker)


cdef Encoded encode_points(Worker* worker, const Source* source, Picks ids) noexcept nogil:
    """Rows that the kernel can read as they are stay where they lie."""
    cdef const Metric* metric = &source.metric
    cdef const Array* features = &source.points
    cdef Encoded encoded = room_to_encode(worker, source, ids.count)
    cdef intp n = ids.count, width = metric.width
    if encoded.rows == NULL:
        return encoded
    if ids.listed == NULL and needs_no_encoding(source, features) and (
        features.row_stride == width * real_size(source.single)
    ):
        encoded.rows = <char*>row_of(features, ids.first)
        return encoded
    if ids.listed != NULL and metric.encoding == AS_GIVEN:
        prefetch_rows(features, ids)
    if source.single:
        encode_rows(metric, features, ids, encoded, view_2d(<float*>encoded.rows, n, width))
    else:
        encode_rows(metric, features, ids, encoded, view_2d(<double*>encoded.rows, n, width))
    return encoded


cdef const void* encoded_points(Worker* worker, const Source* source, Picks points) noexcept nogil:
    """[point, metric.width] in the source's precision, for at most MAX_TILE_ROWS points.

    They last until the worker next encodes, packs or fetches. NULL after a failure.
    """
    cdef intp ids[MAX_TILE_ROWS]
    points = resolve(source.point_ids, points, view(&ids[0], points.count))
    return encode_points(worker, source, points).rows


cdef void compute_coarse(
    Worker* worker, const Source* source, Picks points,
    const Panel* panel, intp first, intp count, float[:, ::1] out,
) noexcept nogil:
    cdef const CoarseRow* rows[MAX_TILE_ROWS]
    if not find_coarse_rows(worker, source, &source.points, points, rows):
        return
    cdef CoarseTile tile = CoarseTile(
        &rows[0], points.count, panel.blocks + coarse_offset(source, first // COARSE_LANES),
        count, source.metric.width, source.metric.kernel == ROOT_OF_SQUARES,
        source.metric.output_scale, &out[0, 0], out.shape[1],
    )
    coarse_kernels.distances(&tile)


cdef void compute_features(
    Worker* worker, const Source* source, Picks points,
    const Panel* panel, intp first, intp count, real[:, ::1] out,
) noexcept nogil:
    cdef Encoded encoded = encode_points(worker, source, points)
    if encoded.rows == NULL:
        return
    cdef FeatureTile tile = FeatureTile(
        &source.metric, real is float, encoded.rows, points.count, block_of(source, panel, first),
        ceil_div(count, block_lanes(source)), &out[0, 0], out.shape[1], encoded.room,
        worker_stopped, worker,
    )
    kernels.feature_distances(&tile)


cdef void lower_to_ceiling(real[:, ::1] out, intp count, real ceiling) noexcept nogil:
    """NaN and negative values stay, for the checks to find."""
    cdef real[::1] row
    cdef intp r, c
    for r in range(out.shape[0]):
        row = out[r]
        for c in range(count):
            row[c] = ceiling if row[c] > ceiling else row[c]


cdef void fill_tile(
    Worker* worker, const Source* source, Picks points,
    const Panel* panel, intp first, intp count, real[:, ::1] out, Tile* tile,
) noexcept nogil:
    cdef Picks columns = part(panel.ids, first, count)
    cdef intp r
    if out.shape[0] == 0:
        return
    for r in range(points.count):
        tile.rows[r] = &out[r, 0]
    if source.kind == MATRIX:
        copy_matrix(worker, source, points, columns, out)
    elif source.kind == CONDENSED:
        copy_condensed(worker, &source.points, points, columns, out, 0)
    elif source.kind == FEATURES:
        compute_features(worker, source, points, panel, first, count, out)
    elif real is float and source.kind == COARSE:
        compute_coarse(worker, source, points, panel, first, count, out)
    else:
        source.compute(worker, source, points, columns, &out[0, 0], out.shape[1])
    if source.ceiling > 0 and not worker.team.status:
        lower_to_ceiling(out, count, <real>source.ceiling)


cdef bint fetch_unchecked(
    Worker* worker, const Source* source, Picks points,
    const Panel* panel, intp first, intp count, Tile* tile,
) noexcept nogil:
    """Point `tile.rows[r]` at the distances from points[r] to panel[first:first + count].

    At most MAX_TILE_ROWS points, and `first` is a multiple of COLUMN_STEP. The rows last until the
    worker's next fetch. Returns False if the call must stop.
    """
    cdef intp ids[MAX_TILE_ROWS]
    cdef intp r, n = points.count, size = real_size(source.single)
    # One more cache line keeps the rows from falling on the same cache sets.
    cdef intp stride = round_up(count, COLUMN_STEP) + <intp>CACHE_LINE // size
    cdef void* out
    if stopped(worker):
        return False
    points, tile.single = resolve(source.point_ids, points, view(&ids[0], n)), source.single
    if is_view(source) and panel.ids.listed == NULL:
        for r in range(n):
            tile.rows[r] = row_of(&source.points, pick(points, r))
            tile.rows[r] = <const char*>tile.rows[r] + (panel.ids.first + first) * size
    else:
        out = scratch(worker, TILE_BUFFER, n * stride * size)
        if source.single:
            fill_tile(
                worker, source, points, panel, first, count, view_2d(<float*>out, n, stride), tile
            )
        else:
            fill_tile(
                worker, source, points, panel, first, count, view_2d(<double*>out, n, stride), tile
            )
    memcpy(tile.next_rows, tile.rows, n * sizeof(void*))
    return not worker.team.status
