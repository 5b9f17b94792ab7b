# Reading an array of any element type and layout into a tile.

from libc.stdint cimport int8_t, int16_t, uint16_t

# C has no portable types for these, so they travel as two different kinds of integer.
ctypedef uint16_t float16
ctypedef int16_t bfloat16

ctypedef fused stored:
    double
    float
    int64_t
    int32_t
    uint8_t
    float16
    bfloat16
    int8_t


cdef inline void convert(const stored* place, real* out) noexcept nogil:
    if stored is float16:
        out[0] = from_float16(place[0])
    elif stored is bfloat16:
        out[0] = from_bfloat16(place[0])
    else:
        out[0] = <real>place[0]


cdef inline void copy_along(
    const stored** lines, intp n_lines, intp stride, Picks picks, real* out, intp out_stride
) noexcept nogil:
    cdef intp line, p
    cdef const char* start
    cdef const char* ahead
    cdef real* target
    for line in range(n_lines):
        start, target = <const char*>lines[line], out + line * out_stride
        if picks.listed != NULL:
            ahead = <const char*>lines[min(line + 1 + 64 // (picks.count + 1), n_lines - 1)]
            for p in range(picks.count):
                prefetch(ahead + picks.listed[p] * stride)  # each value is a cache miss
                convert(<const stored*>(start + picks.listed[p] * stride), target + p)
        elif stride == sizeof(stored):
            for p in range(picks.count):
                convert(<const stored*>start + picks.first + p, target + p)
        else:
            for p in range(picks.count):
                convert(<const stored*>(start + (picks.first + p) * stride), target + p)


cdef inline bint is_run(Picks picks, intp start, intp length) noexcept nogil:
    cdef intp p, gaps = 0
    if start + length > picks.count:
        return False
    if picks.listed != NULL:
        for p in range(length):
            gaps |= picks.listed[start + p] - picks.listed[start] - p
    return gaps == 0


cdef inline void copy_across(
    const stored** lines, intp n_lines, intp stride, Picks picks, real* out, intp out_stride
) noexcept nogil:
    """A few lines at a time; in squares wherever the picks are consecutive."""
    cdef intp side = 32 // sizeof(real), first = 0, count, line, p, offset
    while first < n_lines:
        count, p = min(side, n_lines - first), 0
        while p < picks.count:
            offset = pick(picks, p) * stride
            # The lines are short and far apart, so the hardware cannot see what is next.
            if first + 3 * side <= n_lines:
                for line in range(side):
                    prefetch(<const char*>lines[first + 2 * side + line] + offset)
            if stored is real:
                if count == side and stride == sizeof(real) and is_run(picks, p, side):
                    transpose_square(
                        lines + first, pick(picks, p), out + p * out_stride + first, out_stride
                    )
                    p += side
                    continue
            for line in range(first, first + count):
                convert(
                    <const stored*>(<const char*>lines[line] + offset), out + p * out_stride + line
                )
            p += 1
        first += side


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
    elif element == FLOAT16:
        copy_typed(<const float16**>lines, n, stride, picks, transpose, single, out, out_stride)
    elif element == BFLOAT16:
        copy_typed(<const bfloat16**>lines, n, stride, picks, transpose, single, out, out_stride)
    elif element == INT8:
        copy_typed(<const int8_t**>lines, n, stride, picks, transpose, single, out, out_stride)
    else:
        copy_typed(<const uint8_t**>lines, n, stride, picks, transpose, single, out, out_stride)
