from cymedoids._core.swap.state cimport State
from cymedoids._core.team cimport Team

cdef bint load_with_pruning(Team* team, State* state) noexcept nogil
