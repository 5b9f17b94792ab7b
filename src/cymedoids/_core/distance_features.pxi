# Tiles computed from features. Candidates are packed once; points are read where they lie.

cdef enum:
    BATCHES_AHEAD = 4  # of rows, that are on their way from memory while one is encoded


cdef inline intp encoding_bytes(const Source* source, intp n_rows) noexcept nogil:
    """Room for encoded rows, and after them for working in."""
    cdef const Metric* metric = &source.metric
    cdef intp row_bytes = max(metric.width, metric.n_features) * sizeof(double)
    if metric.kernel == WARPING:
        return encoded_bytes(source, n_rows) + DOUBLE_LANES * row_bytes
    return encoded_bytes(source, n_rows) + encoding_batch(metric) * row_bytes


cdef inline intp encoding_batch(const Metric* metric) noexcept nogil:
    """Short rows are encoded several at a time, or the calls would cost more than the work."""
    return max(1, min(<intp>DOUBLE_LANES, 1024 // max(metric.width, metric.n_features)))


cdef inline intp encoded_bytes(const Source* source, intp n_rows) noexcept nogil:
    return round_up(n_rows * source.metric.width * real_size(source.single), 64)


cdef void pack_rows_of_bits(
    const Metric* metric, const Array* features, Picks rows, void* room, double* out
) noexcept nogil:
    cdef intp r, count = metric.n_features
    for r in range(rows.count):
        if features.element == UINT8 and features.column_stride == 1:
            kernels.pack_bits(metric, row_of(features, pick(rows, r)), UINT8, out)
        else:
            copy_rows(features, part(rows, r, 1), span(0, count), False, room, 0)
            kernels.pack_bits(metric, room, FLOAT64, out)
        out += metric.width


cdef void prefetch_rows(const Array* features, Picks rows) noexcept nogil:
    cdef intp size = element_size(features.element), length = features.n_columns * size, r, line
    for r in range(rows.count if features.column_stride == size else 0):
        for line in range(ceil_div(length, 64)):
            prefetch(row_of(features, pick(rows, r)) + 64 * line)
        prefetch(row_of(features, pick(rows, r)) + length - 1)


cdef inline bint needs_no_encoding(const Source* source, const Array* features) noexcept nogil:
    return (
        source.metric.encoding == AS_GIVEN
        and source.metric.input_scale == 1
        and features.element == (FLOAT32 if source.single else FLOAT64)
        and features.column_stride == real_size(source.single)
    )


cdef void encode_rows(
    const Source* source, const Array* features, Picks rows, char* out
) noexcept nogil:
    cdef const Metric* metric = &source.metric
    cdef intp b, r, width = metric.width, most = encoding_batch(metric)
    cdef Picks batch, columns = span(0, metric.n_features)
    cdef const char* room = out + encoded_bytes(source, rows.count)
    if metric.encoding == AS_GIVEN and metric.input_scale == 1:
        copy_rows(features, rows, columns, source.single, out, width)
    elif metric.encoding == BITS:
        pack_rows_of_bits(metric, features, rows, <void*>room, <double*>out)
    else:
        prefetch_rows(features, part(rows, 0, BATCHES_AHEAD * most))
        for b in range(ceil_div(rows.count, most)):
            batch = part(rows, b * most, most)
            prefetch_rows(features, part(rows, (b + BATCHES_AHEAD) * most, most))
            copy_rows(features, batch, columns, False, <void*>room, width)
            for r in range(batch.count):
                kernels.encode(metric, <double*>room + r * width)
            kernels.copy_lines(
                &room, 1, FLOAT64, sizeof(double), span(0, batch.count * width),
                False, source.single, out + b * most * width * real_size(source.single), 0,
            )


cdef void pack_candidates(
    Worker* worker, const Source* source, Panel* panel, intp first, intp count
) noexcept nogil:
    """Encode `count` candidates of one block and store them as its lanes."""
    cdef const char* lines[COLUMN_STEP]
    cdef intp r, width = source.metric.width, size = real_size(source.single)
    cdef intp lanes = BLOCK_BYTES // size
    cdef char* rows = <char*>scratch(worker, ROW_BUFFER, encoding_bytes(source, count))
    if rows == NULL:
        return
    if needs_no_encoding(source, &source.candidates):
        for r in range(count):
            lines[r] = row_of(&source.candidates, pick(panel.ids, first + r))
    else:
        encode_rows(source, &source.candidates, part(panel.ids, first, count), rows)
        for r in range(count):
            lines[r] = rows + r * width * size
    kernels.copy_lines(
        lines, count, FLOAT32 if source.single else FLOAT64, size, span(0, width), True,
        source.single,
        <char*>panel.blocks + first // lanes * width * BLOCK_BYTES + first % lanes * size, lanes,
    )


cdef intp packed_bytes(const Source* source, intp count) noexcept nogil:
    cdef intp n_blocks = ceil_div(count, BLOCK_BYTES // real_size(source.single))
    return n_blocks * source.metric.width * BLOCK_BYTES if source.kind == FEATURES else 0


cdef void pack_panel(Worker* worker, const Source* source, Panel* panel) noexcept nogil:
    cdef intp lanes = BLOCK_BYTES // real_size(source.single), count = panel.ids.count, first = 0
    cdef intp block_size = source.metric.width * BLOCK_BYTES
    if count % lanes:
        memset(<char*>panel.blocks + count // lanes * block_size, 0, block_size)
    prefetch_rows(&source.candidates, part(panel.ids, 0, lanes))
    while first < count:
        if first // lanes % 64 == 63 and stopped(worker):
            return
        prefetch_rows(&source.candidates, part(panel.ids, first + lanes, lanes))
        pack_candidates(worker, source, panel, first, min(lanes, count - first))
        first += lanes


cdef bint worker_stopped(void* worker) noexcept nogil:
    return stopped(<Worker*>worker)


cdef void compute_features(
    Worker* worker, const Source* source, Picks points,
    const Panel* panel, intp first, intp count, void* out, intp out_stride,
) noexcept nogil:
    cdef intp lanes = BLOCK_BYTES // real_size(source.single)
    cdef char* rows = <char*>scratch(worker, ROW_BUFFER, encoding_bytes(source, points.count))
    cdef FeatureTile tile = FeatureTile(
        &source.metric, source.single, rows, points.count,
        <char*>panel.blocks + first // lanes * source.metric.width * BLOCK_BYTES,
        ceil_div(count, lanes), out, out_stride, rows + encoded_bytes(source, points.count),
        worker_stopped, worker,
    )
    if rows == NULL or points.count == 0:
        return
    if points.listed == NULL and needs_no_encoding(source, &source.points) and (
        source.points.row_stride == source.metric.width * real_size(source.single)
    ):
        tile.points = row_of(&source.points, points.first)
    else:
        if points.listed != NULL and source.metric.encoding == AS_GIVEN:
            prefetch_rows(&source.points, points)
        encode_rows(source, &source.points, points, rows)
    kernels.feature_distances(&tile)
