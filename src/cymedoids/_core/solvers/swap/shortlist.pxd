from libc.math cimport ceil

from cymedoids._core.runtime.ordering cimport tie_width
from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team
from cymedoids._core.simd.table cimport Picks
from cymedoids._core.solvers.swap.standing cimport Standing
from cymedoids._core.source.base cimport Source, is_eligible

# What a round has found out about the candidates. The arrays are by candidate.
cdef struct Screening:
    intp k
    double loss
    double* profits       # how far its best exchange lowers the loss
    double* slots         # the slot of that exchange, or any number below k
    char* is_medoid
    char* is_listed
    const Source* source
    const Standing* standings

cdef Picks draw_up_shortlist(
    Team* team, const Screening* screening, Picks candidates, intp depth
) noexcept nogil


cdef inline bint may_enter(const Screening* screening, intp candidate) noexcept nogil:
    if screening.is_listed != NULL and not screening.is_listed[candidate]:
        return False
    return not screening.is_medoid[candidate] and is_eligible(screening.source, candidate)


cdef inline double rank_of(const Screening* screening, intp candidate) noexcept nogil:
    """Negative if it helps. Coarse, since the rounding of a profit differs by memory layout."""
    cdef double tie = tie_width(screening.loss)
    return -ceil((screening.profits[candidate] - tie) / (1e4 * tie))
