from cymedoids._core.distance cimport Panel
from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team
from cymedoids._core.solvers.swap.solution cimport NearestTwo, Solution
from cymedoids._core.source.base cimport Source

# The loss after adding candidate j is shared[j]; after exchanging it for the medoid in slot m,
# shared[j] + by_slot[m * stride + j].
cdef struct LossTable:
    Source* source
    Panel candidates
    intp n_slots        # 0 keeps only the shared row
    intp stride
    double* shared
    double* by_slot
    NearestTwo* booked  # by point: what it has added so far
    double undone       # the size of all that was subtracted, which bounds the rounding error
    intp thinning       # one point in this many is booked; 0 while none is

cdef LossTable open_table(Team* team, Source* source, intp n_slots) noexcept nogil
cdef void catch_up(
    Team* team, LossTable* table, const NearestTwo* points, double loss, intp thinning
) noexcept nogil
cdef void find_profits(
    Team* team, const LossTable* table, Solution* solution, double margin
) noexcept nogil
