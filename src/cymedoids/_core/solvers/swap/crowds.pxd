from cymedoids._core.solvers.swap.state cimport SwapState

cdef bint bar_crowds(SwapState* state) noexcept nogil
cdef void list_central(SwapState* state) noexcept nogil
cdef bint list_helpful(SwapState* state) noexcept nogil
