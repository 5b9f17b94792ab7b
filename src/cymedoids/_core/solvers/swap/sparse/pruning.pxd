from cymedoids._core.runtime.team cimport Team
from cymedoids._core.solvers.swap.sparse.state cimport State

cdef bint load_with_pruning(Team* team, State* state) noexcept nogil
