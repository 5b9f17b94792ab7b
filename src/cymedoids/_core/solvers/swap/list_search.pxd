from cymedoids._core.solvers.swap.job cimport SwapJob

cdef enum Outcome:
    FINISHED  # or stopped
    OUTGROWN  # the lists grew so much, as around a crowd, that loading afresh is quicker
    TOO_LONG  # they would not pay, so nothing was done

cdef bint lists_may_pay(const SwapJob* job) noexcept nogil
cdef Outcome search_by_lists(SwapJob* job) noexcept nogil
