from cymedoids._core.runtime.team cimport Team
from cymedoids._core.solvers.clustering cimport Clustering, Options
from cymedoids._core.source.base cimport Source

cdef enum Outcome:
    FINISHED  # or stopped
    OUTGROWN  # the lists grew so much, as around a dense group, that loading afresh is quicker
    TOO_LONG  # they would not pay, so nothing was done

cdef bint lists_may_pay(const Source* source, const Options* options) noexcept nogil
cdef Outcome search_by_lists(
    Team* team, Source* source, Source* guide, const Options* options, Clustering* result
) noexcept nogil
