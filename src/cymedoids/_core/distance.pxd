from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team, Worker
from cymedoids._core.simd.table cimport Array, Picks, value_at
from cymedoids._core.source.base cimport Source

cdef enum:
    MAX_TILE_ROWS = 256

# Candidates, prepared to be the columns of tiles.
cdef struct Panel:
    Picks ids       # in the underlying data
    char* blocks    # packed features, and after them any list of ids

# Where the distances from some points to some candidates of a panel lie, a row for each point.
cdef struct Tile:
    bint single
    const void* rows[<int>MAX_TILE_ROWS + 1]   # a scan sets the one past the last to next_rows[0]
    const void* next_rows[<int>MAX_TILE_ROWS]  # what to prefetch while reducing

    # A scan fills in these for its visitor...
    Worker* worker
    Picks points
    intp first_row     # positions among the scan's points and candidates
    intp first_column
    # ...which may set these.
    bint doubtful      # it saw a value that may be invalid: see `Scan.visitor_checks`
    bint last          # the rest of this task's tiles are not needed

cdef Panel open_panel(Team* team, const Source* source, Picks candidates) noexcept nogil
cdef Panel borrow_panel(Worker* worker, const Source* source, Picks candidates) noexcept nogil
cdef void replace_in_panel(
    Worker* worker, const Source* source, Panel* panel, intp position, intp candidate
) noexcept nogil
cdef void close_panel(Team* team, Panel* panel) noexcept nogil

cdef void prefetch_rows(const Array* features, Picks rows) noexcept nogil
cdef const void* encoded_points(Worker* worker, const Source* source, Picks points) noexcept nogil
cdef bint fetch_unchecked(
    Worker* worker, const Source* source, Picks points,
    const Panel* panel, intp first, intp count, Tile* tile,
) noexcept nogil


cdef inline const char* row_of(const Array* array, intp row) noexcept nogil:
    return array.data + row * array.row_stride


cdef inline double distance_at(const Tile* tile, intp row, intp column) noexcept nogil:
    """For reading a few values. Loops take the typed view that a scan gives them."""
    return value_at(tile.rows[row], tile.single, column)
