from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.source.base cimport Source

cdef enum Round:
    FINISHED
    SEARCH  # move to the centres, then swap among a shortlist, judged by a sample
    CENTRE  # only move to the centres

cdef struct Effort:
    intp pilot      # rows of the first search
    intp sample     # rows that judge a round's search; all of them, or a sample
    intp depth      # candidates from the centre of each cluster
    intp outsiders  # candidates drawn by their cost
    bint sampled

cdef Effort plan_effort(intp n, intp k, double nanoseconds) noexcept nogil
cdef bint is_too_small_to_sample(const Source* source, intp k) noexcept nogil
cdef bint swap_is_affordable(const Source* source, intp k) noexcept nogil
cdef Round next_round(
    Effort effort, Round last, intp n_done, intp max_iter, double before, double after
) noexcept nogil
