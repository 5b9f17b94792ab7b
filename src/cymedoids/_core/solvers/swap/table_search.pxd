from cymedoids._core.solvers.swap.job cimport SwapJob

cdef void search_by_table(SwapJob* job) noexcept nogil
