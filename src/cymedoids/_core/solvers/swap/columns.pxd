from cymedoids._core.distance cimport Panel
from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team
from cymedoids._core.simd.table cimport Nearest, Picks, real_size, value_at
from cymedoids._core.solvers.swap.solution cimport Solution
from cymedoids._core.source.base cimport Source

# A candidate's distances from all the points, in the source's precision. Only kernels read it.
ctypedef const void* Column

cdef struct ColumnStore:
    const Source* source
    Source flipped
    Panel points
    bint copies      # or else a column points into the matrix
    intp capacity
    Column* columns  # by place
    intp* holders    # by place: its candidate, or -1
    intp* places     # by candidate: its place, or -1

# The medoids' columns, and from them each point's two nearest medoids and the loss.
cdef struct Placement:
    ColumnStore* store
    intp k
    Column* columns  # by slot
    Nearest nearest
    Column without   # the points' costs, as `remove_medoid` left them
    double loss

cdef intp column_bytes(const Source* source) noexcept nogil
cdef ColumnStore open_store(Team* team, const Source* source, intp capacity) noexcept nogil
cdef void hold_columns(
    Team* team, ColumnStore* store, Picks candidates, Column* columns
) noexcept nogil

cdef Placement open_placement(Team* team, ColumnStore* store, intp k) noexcept nogil
cdef void place_medoids(Team* team, Placement* placement, const intp* medoids) noexcept nogil
cdef void replace_column(Team* team, Placement* placement, intp slot, Column column) noexcept nogil
cdef double remove_medoid(Placement* placement, intp slot) noexcept nogil
cdef double loss_with(const Placement* placement, Column column) noexcept nogil
cdef void read_placement(const Placement* placement, Solution* solution) noexcept nogil


cdef inline intp slot_of(const Placement* placement, intp point) noexcept nogil:
    return <intp>value_at(placement.nearest.slots, placement.nearest.single, point)


cdef inline double reading_nanoseconds(const Source* source, intp n_columns) noexcept nogil:
    """A kernel takes 0.015 ns for a byte in the cache."""
    return 0.015 * real_size(source.single) * source.n_points * n_columns
