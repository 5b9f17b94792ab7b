from cymedoids._core.distance cimport Panel
from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team, Worker
from cymedoids._core.simd.table cimport Picks
from cymedoids._core.solvers.swap.sparse.state cimport State
from cymedoids._core.source.base cimport FEATURES, Source

cdef intp points_near(
    Worker* worker, const State* state, const Panel* everybody, intp slot, Picks members, intp* out
) noexcept nogil
cdef bint load_with_pruning(Team* team, State* state, bint only_ask) noexcept nogil


cdef inline bint can_prune(const Source* source) noexcept nogil:
    return source.kind == FEATURES and source.triangle and source.same_points
