# Tiles of square, rectangular and condensed matrices.


cdef inline const char* row_of(const Array* array, intp row) noexcept nogil:
    return array.data + row * array.row_stride


cdef bint is_view(const Source* source) noexcept nogil:
    """Whether a tile can point straight into the matrix."""
    return (
        source.kind == MATRIX
        and source.points.element == (FLOAT32 if source.single else FLOAT64)
        and source.points.column_stride == real_size(source.single)
    )


cdef void copy_rows(
    const Array* array, Picks rows, Picks columns, bint single, void* out, intp out_stride
) noexcept nogil:
    cdef const char* lines[MAX_TILE_ROWS]
    cdef intp r
    for r in range(rows.count):
        lines[r] = row_of(array, pick(rows, r))
    kernels.copy_lines(
        lines, rows.count, array.element, array.column_stride, columns,
        False, single, out, out_stride,
    )


cdef void copy_matrix(
    Worker* worker, const Source* source, Picks rows, Picks columns, void* out, intp out_stride
) noexcept nogil:
    cdef const Array* matrix = &source.points
    cdef const char** lines
    cdef intp c
    if rows.count == 1 or not reads_across(source):
        copy_rows(matrix, rows, columns, source.single, out, out_stride)
        return
    lines = <const char**>scratch(worker, ROW_BUFFER, columns.count * sizeof(char*))
    if lines == NULL:
        return
    for c in range(columns.count):
        lines[c] = matrix.data + pick(columns, c) * matrix.column_stride
    kernels.copy_lines(
        lines, columns.count, matrix.element, matrix.row_stride, rows,
        True, source.single, out, out_stride,
    )


cdef inline const char* condensed_line(const Array* vector, intp i) noexcept nogil:
    """Where row i would begin if it were whole: it is stored from column i + 1 on."""
    return vector.data + (i * (2 * vector.n_rows - i - 3) // 2 - 1) * vector.column_stride


cdef void copy_condensed_cells(
    const Array* vector, Picks rows, Picks columns, real* out, intp out_stride
) noexcept nogil:
    cdef intp r, c, i, j
    for r in range(rows.count):
        i = pick(rows, r)
        for c in range(columns.count):
            j = pick(columns, c)
            out[r * out_stride + c] = 0 if i == j else (
                <const real*>(condensed_line(vector, min(i, j)) + max(i, j) * vector.column_stride)
            )[0]


cdef void copy_condensed(
    Worker* worker, const Source* source, Picks rows, Picks columns, char* out, intp out_stride
) noexcept nogil:
    """Columns before every row are read as columns, those after as rows; the rest is halved."""
    cdef const Array* vector = &source.points
    cdef intp lowest = vector.n_rows, highest = 0, before = 0, after = columns.count, p, half
    cdef intp size = real_size(source.single)
    cdef const char** lines = <const char**>scratch(
        worker, ROW_BUFFER, max(rows.count, columns.count) * sizeof(char*)
    )
    if lines == NULL:
        return
    for p in range(rows.count):
        lowest, highest = min(lowest, pick(rows, p)), max(highest, pick(rows, p))

    while before < columns.count and pick(columns, before) < lowest:
        lines[before] = condensed_line(vector, pick(columns, before))
        before += 1
    kernels.copy_lines(
        lines, before, vector.element, vector.column_stride, rows,
        True, source.single, out, out_stride,
    )

    while after > before and pick(columns, after - 1) > highest:
        after -= 1
    for p in range(rows.count):
        lines[p] = condensed_line(vector, pick(rows, p))
    kernels.copy_lines(
        lines, rows.count, vector.element, vector.column_stride,
        part(columns, after, columns.count), False, source.single, out + after * size, out_stride,
    )

    columns, out = part(columns, before, after - before), out + before * size
    if rows.count > 1 and columns.count > (8 if rows.count > 8 else 32):
        half = round_up(rows.count // 2, 8) if rows.count > 8 else rows.count // 2
        copy_condensed(worker, source, part(rows, 0, half), columns, out, out_stride)
        out += half * out_stride * size
        copy_condensed(worker, source, part(rows, half, rows.count), columns, out, out_stride)
    elif source.single:
        copy_condensed_cells(vector, rows, columns, <float*>out, out_stride)
    else:
        copy_condensed_cells(vector, rows, columns, <double*>out, out_stride)
