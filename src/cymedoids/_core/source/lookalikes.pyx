"""Input that is valid as it stands, but much more likely to be something else.

Each check names the way to say what is meant. They apply to the data of a fit and never to new
rows, since a prediction must not depend on its batch.
"""

from libc.math cimport M_PI, fabs
from libc.string cimport memset

from cymedoids._core.checks cimport require
from cymedoids._core.runtime.call cimport Call
from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.views cimport view_2d
from cymedoids._core.simd.dispatch cimport kernels
from cymedoids._core.simd.table cimport FLOAT64, NO_KERNEL, UINT8, cell
from cymedoids._core.source.declarations cimport PLACES, find_declaration
from cymedoids._core.source.handle cimport as_array

cdef enum:
    FEWEST_SUSPECT_ROWS = 5
    FEWEST_SUSPECT_BYTES = 7  # different ones; fewer are codes, or a mask of 0 and 255
    PROBED_ROWS = 64
    PROBED_BYTES = 1 << 16


cdef double[:, ::1] probe(const Array* square, double* room) noexcept nogil:
    """The cells among some evenly spaced points."""
    cdef intp last = square.n_rows - 1, side = min(square.n_rows, <intp>PROBED_ROWS), r, c
    cdef double[:, ::1] cells = view_2d(room, side, side)
    for r in range(side):
        for c in range(side):
            cells[r, c] = cell(square, r * last // (side - 1), c * last // (side - 1))
    return cells


cdef double share_above(const double[:, ::1] cells, double limit) noexcept nogil:
    cdef intp count = 0, r, c
    for r in range(cells.shape[0]):
        for c in range(cells.shape[1]):
            count += cells[r, c] > limit
    return count / <double>(cells.shape[0] * cells.shape[1])


cdef bint lacks_lower_triangle(Array matrix) noexcept nogil:
    cdef intp row, column
    cdef double room[PROBED_ROWS * PROBED_ROWS]
    for row in range(matrix.n_rows - 1, 0, -1):
        for column in range(row):
            if cell(&matrix, row, column) != 0:
                return False
    return share_above(probe(&matrix, room), 0) > 0.25


cdef void refuse_one_triangle(Team* team, const Array* matrix) noexcept nogil:
    """With one triangle left empty, a single medoid would serve every point for nothing."""
    cdef Array transpose = matrix[0]
    transpose.row_stride, transpose.column_stride = matrix.column_stride, matrix.row_stride
    if matrix.n_rows < FEWEST_SUSPECT_ROWS:
        return
    cdef bint lower = lacks_lower_triangle(matrix[0])
    require(
        team, not (lower or lacks_lower_triangle(transpose)),
        "the %s triangle of the matrix is all zeros. If only one half was filled in, pass "
        "data + data.T; if the zeros are real costs, use metric='costs'",
        <const char*>"lower" if lower else <const char*>"upper",
    )


cdef void refuse_distances(Team* team, const Array* rows) noexcept nogil:
    """Features that look like a matrix of distances, judging by a few thousand cells."""
    cdef double room[PROBED_ROWS * PROBED_ROWS]
    cdef bint binary = True
    cdef intp r, c
    if not FEWEST_SUSPECT_ROWS <= rows.n_rows == rows.n_columns:
        return
    cdef const double[:, ::1] cells = probe(rows, room)
    cdef double largest = kernels.largest_magnitude(room, FLOAT64, cells.shape[0] * cells.shape[1])
    cdef double noise = 1e-6 * largest, value
    for r in range(cells.shape[0]):
        for c in range(cells.shape[1]):
            value = cells[r, c]
            if value < -noise or (r == c and value > diagonal_noise(largest)):
                return
            if not fabs(value - cells[c, r]) <= noise + 1e-5 * value:
                return
            binary &= value == 0 or value == 1
    # A graph's adjacency matrix, whose rows are fair features, is binary or mostly zeros.
    require(
        team, binary or share_above(cells, noise) <= 0.5,
        "data is square and symmetric with a zero diagonal, like a matrix of distances. If it "
        "is one, pass metric='precomputed'; to take its rows as features, pass metric='l2'",
    )


cdef bint could_be_radians(const Array* places) noexcept nogil:
    cdef double half_turn = M_PI * (1 + 1e-6)  # π in float32 is a little too large
    cdef intp row
    if places.n_columns != 2:
        return False  # another check says what is wrong
    for row in range(places.n_rows):
        if not fabs(cell(places, row, 0)) <= half_turn / 2:
            return False
        if not fabs(cell(places, row, 1)) <= half_turn * 2:
            return False
    return True


cdef bint looks_packed(const Array* rows) noexcept nogil:
    """Whether high bits are about as common as low ones, as they are not in counts or letters."""
    cdef intp step = max(1, rows.n_rows * rows.n_columns // PROBED_BYTES), row = 0, column, bit
    cdef intp low = 0, high = 0, top = 0
    cdef intp n_distinct = 0
    cdef bint seen[256]
    cdef unsigned char byte
    if rows.element != UINT8:
        return False
    memset(seen, False, sizeof(seen))
    while row < rows.n_rows:
        for column in range(rows.n_columns):
            byte = <unsigned char>cell(rows, row, column)
            n_distinct += not seen[byte]
            seen[byte] = True
            top += byte >> 7
            for bit in range(4):
                low += byte >> bit & 1
                high += byte >> (bit + 4) & 1
        row += step
    return (
        n_distinct >= FEWEST_SUSPECT_BYTES
        and 3 * high >= 2 * low and 32 * top >= low + high  # a quarter of the top bit's share
    )


cdef void refuse_lookalikes(
    Team* team, const Declaration* declared, const Array* rows, const Array* others
) noexcept nogil:
    """For a caller who has left out haversine's units, or whether bits are packed."""
    if declared.domain == PLACES:  # read as degrees, radians all lie in the Gulf of Guinea
        require(
            team, not (could_be_radians(rows) and could_be_radians(others)),
            "the angles are so small that they may be radians; pass "
            "metric_params={'units': 'radians'} or {'units': 'degrees'}",
        )
    elif declared.bit_kernel != NO_KERNEL:
        require(
            team, not (looks_packed(rows) and looks_packed(others)),
            "the bytes look like packed bits, as from np.packbits. If they are, pass "
            "metric_params={'packed': True}; to compare them as whole values, pass False",
        )


def check_not_distances(rows):
    cdef Array array = as_array(rows)
    cdef Call call = Call(1)
    with call:
        refuse_distances(&call.team, &array)


def check_no_lookalikes(str metric, rows, others):
    cdef Array first = as_array(rows), second = as_array(others)
    cdef Call call = Call(1)
    with call:
        refuse_lookalikes(&call.team, find_declaration(metric.encode()), &first, &second)
