# The one source of the coarse kernels. The including module supplies the whole-number products:
# `pack_codes`, `block_products`, ROWS, the type `code` and CODE_NANOSECONDS.
#
# Those are exact, and nothing here is compiled to fused multiply-adds, so every instruction set
# gives the same bits.

from cpython.pycapsule cimport PyCapsule_New
from libc.math cimport INFINITY
from libc.stdint cimport int8_t, int32_t, int64_t, uint32_t, uint64_t

from cymedoids._core.runtime.platform cimport ceil_div, intp, prefetch, real
from cymedoids._core.simd.coarse.table cimport (
    COARSE_LANES,
    CODE_STEP,
    Centre,
    CoarseBlock,
    CoarseKernels,
    CoarseRow,
    CoarseTile,
    coarse_block_bytes,
    coarse_row_bytes,
    codes_of,
    padded_width,
)

cdef extern from "<math.h>" nogil:
    float sqrtf(float)

cdef enum:
    LARGEST_CODE = 127
    CACHE_LINE = 64
    SUM_LANES = 16
    POINTS_AHEAD = 16  # are on their way from memory while others are measured

cdef union Single:
    float value
    int32_t bits

# Between these, the squares of a row's values and of its step are normal float32 numbers.
cdef float SMALLEST_VALUE = 1e-15
cdef float LARGEST_VALUE = 1e15
# A squared distance is a difference that float32 gets wrong by under 2⁻²⁰ of the squared lengths.
# The root of that, with room for the other roundings, is this share of each length.
cdef float CANCELLATION = 1.1e-3


cdef inline float centre_row(
    const real* row, const real* centre, intp width, float* out
) noexcept nogil:
    """Returns the largest magnitude. Those order like their bits, whose maximum vectorizes."""
    cdef Single each, largest
    cdef int32_t top = 0
    cdef intp j
    for j in range(padded_width(width) - CODE_STEP, padded_width(width)):
        out[j] = 0
    for j in range(width):
        each.value = out[j] = <float>(row[j] - centre[j])
        top = max(top, each.bits & 0x7FFFFFFF)
    largest.bits = top
    return largest.value


cdef inline float round_values(float* values, intp count, float step) noexcept nogil:
    """Each value becomes its code. Returns the sum of the squared errors, in squared steps."""
    cdef float partial[SUM_LANES]
    cdef float whole_numbers = 12582912  # 1.5 × 2²³: a sum with it has no fraction
    cdef float per_step = <float>1 / step, exact, rounded, total = 0
    cdef intp part, lane
    for lane in range(SUM_LANES):
        partial[lane] = 0
    for part in range(count // SUM_LANES):
        for lane in range(SUM_LANES):
            exact = values[part * SUM_LANES + lane] * per_step
            rounded = exact + whole_numbers
            rounded -= whole_numbers
            partial[lane] += (exact - rounded) * (exact - rounded)
            values[part * SUM_LANES + lane] = rounded
    for lane in range(SUM_LANES // 4):
        total += (partial[lane] + partial[lane + 4]) + (partial[lane + 8] + partial[lane + 12])
    return total


cdef void round_row(
    const void* row, Centre centre, intp width, float* room, CoarseRow* out
) noexcept nogil:
    """`room` holds `padded_width` values. `out` may overlap the row."""
    cdef int8_t* codes = codes_of(out)
    cdef intp count = padded_width(width), j
    cdef int32_t total = 0, squares = 0
    cdef float largest, step, errors
    if centre.single:
        largest = centre_row(<const float*>row, <const float*>centre.row, width, room)
    else:
        largest = centre_row(<const double*>row, <const double*>centre.row, width, room)
    if not largest <= LARGEST_VALUE:
        out[0] = CoarseRow(step=0, squares=0, error=INFINITY, total=0)
        for j in range(count):
            codes[j] = 0
        return
    step = max(largest, SMALLEST_VALUE) / <float>LARGEST_CODE
    errors = round_values(room, count, step)
    for j in range(count):
        total += <int32_t>room[j]
        squares += <int32_t>room[j] * <int32_t>room[j]
    for j in range(count):
        codes[j] = <int8_t><int32_t>room[j]
    out.step, out.total, out.squares = step, total, step * step * <float>squares
    out.error = step * sqrtf(errors) + CANCELLATION * sqrtf(out.squares) + SMALLEST_VALUE


cdef void pack(const CoarseRow** rows, intp width, CoarseBlock* block) noexcept nogil:
    """Make a block of COARSE_LANES rows."""
    cdef intp lane
    for lane in range(COARSE_LANES):
        block.steps[lane], block.squares[lane] = rows[lane].step, rows[lane].squares
    pack_codes(rows, width, <code*>(block + 1))


cdef inline void finish_row(
    const CoarseRow* row, const CoarseBlock* block, intp lanes, const int32_t* products, bint root,
    float scale, float* out,
) noexcept nogil:
    """The order of the operations makes it symmetric, and zero between equal rows."""
    cdef float values[COARSE_LANES]
    cdef float step = row.step, squares = row.squares, product, value
    cdef intp lane
    for lane in range(lanes):
        product = step * block.steps[lane] * <float>products[lane]
        value = (squares + block.squares[lane]) - (product + product)
        value = value if value > 0 else <float>0
        values[lane] = sqrtf(value) if root else scale * value
    for lane in range(lanes):
        out[lane] = values[lane]


cdef inline void fetch_points(const CoarseTile* tile, intp first, intp count) noexcept nogil:
    cdef intp size = coarse_row_bytes(tile.width), point, line
    for point in range(first, min(first + count, tile.n_points)):
        for line in range(size // CACHE_LINE + 1):
            prefetch(<const char*>tile.points[point] + line * <intp>CACHE_LINE)
        prefetch(<const char*>tile.points[point] + size - 1)


cdef inline void block_distances(
    const CoarseTile* tile, intp b, intp lanes, bint root
) noexcept nogil:
    """To the first `lanes` candidates of a block."""
    cdef int32_t products[ROWS][COARSE_LANES]
    cdef const CoarseRow* rows[ROWS]
    cdef intp size = coarse_block_bytes(tile.width, sizeof(code))
    cdef const CoarseBlock* block = <const CoarseBlock*>(tile.blocks + b * size)
    cdef intp n_bands = ceil_div(tile.n_points, ROWS), band, r, line
    # Each band of points brings its share of the next block in from memory.
    cdef intp lines_ahead = ceil_div(size, CACHE_LINE * n_bands)
    if (b + 1) * COARSE_LANES >= tile.n_candidates:
        lines_ahead = 0
    for band in range(n_bands):
        if b == 0:
            fetch_points(tile, band * ROWS + POINTS_AHEAD, ROWS)
        for line in range(band * lines_ahead, (band + 1) * lines_ahead):
            prefetch(<const char*>block + size + line * <intp>CACHE_LINE)
        for r in range(ROWS):  # a short band repeats its last row
            rows[r] = tile.points[min(band * ROWS + r, tile.n_points - 1)]
        block_products(rows, <const code*>(block + 1), lanes, tile.width, &products[0][0])
        for r in range(min(<intp>ROWS, tile.n_points - band * ROWS)):
            finish_row(
                rows[r], block, lanes, products[r], root, tile.scale,
                tile.out + (band * ROWS + r) * tile.out_stride + b * <intp>COARSE_LANES,
            )


cdef inline void tile_distances(const CoarseTile* tile, bint root) noexcept nogil:
    cdef intp b
    fetch_points(tile, 0, POINTS_AHEAD)
    for b in range(ceil_div(tile.n_candidates, COARSE_LANES)):
        if tile.n_candidates - b * COARSE_LANES > COARSE_LANES // 2:
            block_distances(tile, b, COARSE_LANES, root)
        else:
            block_distances(tile, b, COARSE_LANES // 2, root)


cdef void distances(const CoarseTile* tile) noexcept nogil:
    if tile.root:
        tile_distances(tile, True)
    else:
        tile_distances(tile, False)


cdef void subtract_reach(
    float* squares, const float* errors, intp count, float radius
) noexcept nogil:
    """Afterwards a value is above zero only if its candidate is surely beyond the radius."""
    cdef intp c
    for c in range(count):
        squares[c] -= (radius + errors[c]) * (radius + errors[c])


cdef inline void subtract(const real* row, const real* other, intp width, real* out) noexcept nogil:
    cdef intp j
    for j in range(width):
        out[j] = row[j] - other[j]


cdef void subtract_rows(
    const void* row, const void* other, bint single, intp width, void* out
) noexcept nogil:
    if single:
        subtract(<const float*>row, <const float*>other, width, <float*>out)
    else:
        subtract(<const double*>row, <const double*>other, width, <double*>out)


cdef CoarseKernels table = CoarseKernels(
    sizeof(code), CODE_NANOSECONDS, round_row, pack, distances, subtract_reach, subtract_rows
)

capsule = PyCapsule_New(&table, "cymedoids.kernels", NULL)
