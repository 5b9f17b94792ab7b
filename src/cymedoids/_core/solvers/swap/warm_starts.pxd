from cymedoids._core.solvers.swap.job cimport SwapJob

cdef bint sample_uniformly(SwapJob* job, double[::1] weights) noexcept nogil
cdef bint has_crowds(const SwapJob* job) noexcept nogil
cdef bint thin_crowds(SwapJob* job, double[::1] weights) noexcept nogil
