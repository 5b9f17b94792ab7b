# Reading an array of any element type and layout into a tile.

ctypedef fused stored:
    double
    float
    int64_t
    int32_t
    uint8_t


cdef inline void copy_along(
    const stored** lines, intp n_lines, intp stride, Picks picks, real* out, intp out_stride
) noexcept nogil:
    cdef intp line, p
    cdef const char* start
    cdef real* target
    for line in range(n_lines):
        start, target = <const char*>lines[line], out + line * out_stride
        if picks.listed != NULL:
            for p in range(picks.count):
                target[p] = <real>(<const stored*>(start + picks.listed[p] * stride))[0]
        elif stride == sizeof(stored):
            for p in range(picks.count):
                target[p] = <real>(<const stored*>start)[picks.first + p]
        else:
            for p in range(picks.count):
                target[p] = <real>(<const stored*>(start + (picks.first + p) * stride))[0]


cdef inline void copy_across(
    const stored** lines, intp n_lines, intp stride, Picks picks, real* out, intp out_stride
) noexcept nogil:
    cdef intp side = 32 // sizeof(real)
    cdef intp line, p, ahead, square_lines = 0, square_picks = 0
    if stored is real:
        if picks.listed == NULL and stride == sizeof(real):
            square_lines, square_picks = n_lines // side * side, picks.count // side * side
            line = 0
            while line < square_lines:
                p = 0
                while p < square_picks:
                    # The lines are short and far apart, so the hardware cannot see what is next.
                    if p % (2 * side) == 0 and line + 2 * side <= n_lines:
                        for ahead in range(side):
                            prefetch(lines[line + side + ahead] + picks.first + p)
                    transpose_square(
                        lines + line, picks.first + p, out + p * out_stride + line, out_stride
                    )
                    p += side
                line += side
    for line in range(n_lines):
        for p in range(square_picks if line < square_lines else 0, picks.count):
            out[p * out_stride + line] = <real>(
                <const stored*>(<const char*>lines[line] + pick(picks, p) * stride)
            )[0]


cdef inline void copy_typed(
    const stored** lines, intp n_lines, intp stride, Picks picks,
    bint transpose, bint single, void* out, intp out_stride,
) noexcept nogil:
    if transpose and single:
        copy_across(lines, n_lines, stride, picks, <float*>out, out_stride)
    elif transpose:
        copy_across(lines, n_lines, stride, picks, <double*>out, out_stride)
    elif single:
        copy_along(lines, n_lines, stride, picks, <float*>out, out_stride)
    else:
        copy_along(lines, n_lines, stride, picks, <double*>out, out_stride)


cdef void copy_lines(
    const char** lines, intp n_lines, Element element, intp stride, Picks picks,
    bint transpose, bint single, void* out, intp out_stride,
) noexcept nogil:
    """out[line, p] = lines[line][picks[p]], or out[p, line] if `transpose`."""
    cdef intp n = n_lines
    if element == FLOAT64:
        copy_typed(<const double**>lines, n, stride, picks, transpose, single, out, out_stride)
    elif element == FLOAT32:
        copy_typed(<const float**>lines, n, stride, picks, transpose, single, out, out_stride)
    elif element == INT64:
        copy_typed(<const int64_t**>lines, n, stride, picks, transpose, single, out, out_stride)
    elif element == INT32:
        copy_typed(<const int32_t**>lines, n, stride, picks, transpose, single, out, out_stride)
    else:
        copy_typed(<const uint8_t**>lines, n, stride, picks, transpose, single, out, out_stride)
