from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team
from cymedoids._core.simd.table cimport Nearest
from cymedoids._core.solvers.swap.dense.columns cimport ColumnStore

cdef struct Placement:
    ColumnStore* store
    intp k
    const void** columns  # by slot
    Nearest nearest
    double loss

cdef Placement open_placement(Team* team, ColumnStore* store, intp k) noexcept nogil
cdef void rank_points(
    Team* team, Placement* placement, const void* leaving, const void* entering
) noexcept nogil
cdef void place_medoids(Team* team, Placement* placement, const intp* medoids) noexcept nogil
