from cymedoids._core.runtime.team cimport Team
from cymedoids._core.solvers.swap.sparse.state cimport State

cdef void choose_listed(Team* team, State* state, bint skip_crowds) noexcept nogil
cdef bint list_central(Team* team, State* state) noexcept nogil
cdef bint list_helpful(Team* team, State* state) noexcept nogil
