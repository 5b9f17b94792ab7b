from cymedoids._core.solvers.swap.job cimport SwapJob
from cymedoids._core.solvers.swap.solution cimport Solution

cdef void find_remote_group(SwapJob* job, const Solution* solution) noexcept nogil
