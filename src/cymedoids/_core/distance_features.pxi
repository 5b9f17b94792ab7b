# Tiles computed from features. Candidates are packed once; points are read where they lie.


cdef inline intp encoding_bytes(const Source* source, intp n_rows) noexcept nogil:
    """Room for encoded rows, and after them for working in."""
    cdef const Metric* metric = &source.metric
    cdef intp lanes = DOUBLE_LANES if metric.kernel == WARPING else 1
    return encoded_bytes(source, n_rows) + lanes * max(metric.width, metric.n_features) * 8


cdef inline intp encoded_bytes(const Source* source, intp n_rows) noexcept nogil:
    return round_up(n_rows * source.metric.width * real_size(source.single), 64)


cdef void encode_rows(
    const Source* source, const Array* features, Picks rows, char* out
) noexcept nogil:
    cdef const Metric* metric = &source.metric
    cdef intp r, width = metric.width, size = real_size(source.single)
    cdef Picks columns = span(0, features.n_columns)
    cdef const char* row = out + encoded_bytes(source, rows.count)
    if metric.encoding == AS_GIVEN and metric.input_scale == 1:
        copy_rows(features, rows, columns, source.single, out, width)
        return
    for r in range(rows.count):
        if metric.encoding == BITS and features.element == UINT8 and features.column_stride == 1:
            kernels.pack_bits(
                row_of(features, pick(rows, r)), UINT8, columns.count, width - 1,
                <double*>out + r * width,
            )
            continue
        copy_rows(features, part(rows, r, 1), columns, False, <void*>row, 0)
        if metric.encoding == BITS:
            kernels.pack_bits(row, FLOAT64, columns.count, width - 1, <double*>out + r * width)
            continue
        kernels.encode(metric, <double*>row)
        kernels.copy_lines(
            &row, 1, FLOAT64, sizeof(double), span(0, width),
            False, source.single, out + r * width * size, 0,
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
    encode_rows(source, &source.candidates, part(panel.ids, first, count), rows)
    for r in range(count):
        lines[r] = rows + r * width * size
    kernels.copy_lines(
        lines, count, FLOAT32 if source.single else FLOAT64, size, span(0, width), True,
        source.single,
        <char*>panel.blocks + first // lanes * width * BLOCK_BYTES + first % lanes * size, lanes,
    )


cdef void pack_panel(Worker* worker, const Source* source, Panel* panel) noexcept nogil:
    cdef intp lanes = BLOCK_BYTES // real_size(source.single), b
    cdef intp n_blocks = ceil_div(panel.ids.count, lanes)
    cdef intp block_size = source.metric.width * BLOCK_BYTES
    panel.blocks = allocate(worker.team, n_blocks, block_size)
    if panel.blocks == NULL or n_blocks == 0:
        return
    memset(<char*>panel.blocks + (n_blocks - 1) * block_size, 0, block_size)
    for b in range(n_blocks):
        if b % 8 == 7 and stopped(worker):
            return
        pack_candidates(worker, source, panel, b * lanes, min(lanes, panel.ids.count - b * lanes))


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
    if rows != NULL and points.count:
        encode_rows(source, &source.points, points, rows)
        kernels.feature_distances(&tile)
