from libc.math cimport ceil
from libc.stdint cimport int32_t

from cymedoids._core.runtime.ordering cimport tie_width
from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team
from cymedoids._core.runtime.views cimport flag
from cymedoids._core.simd.table cimport Picks
from cymedoids._core.source.base cimport Source

# A point's distances to its nearest medoid, which is in `slot`, and to the second nearest.
cdef struct NearestTwo:
    double nearest
    double second
    double weight
    int32_t slot

# The reasons for which a candidate may not enter.
cdef enum:
    IS_MEDOID = 1
    NOT_ELIGIBLE = 2
    NOT_LISTED = 4

# What both engines know of the current medoids.
cdef struct Solution:
    Source* source
    intp k
    intp n_fixed
    intp* medoids       # by slot; the fixed ones first
    double loss
    NearestTwo* points
    flag* barred        # by candidate: a set of reasons, or 0 if it may enter
    double* profits     # by candidate: how far its best exchange lowered the loss, when screened
    double* slots       # by candidate: that exchange's slot if it is known, or else any

cdef Solution open_solution(
    Team* team, Source* source, intp[::1] medoids, intp n_fixed
) noexcept nogil
cdef void replace_medoid(Solution* solution, intp* medoid, intp candidate) noexcept nogil
cdef intp most_profitable(const Solution* solution, double* bar) noexcept nogil
cdef Picks draw_up_shortlist(
    Team* team, const Solution* solution, const double[::1] merits, Picks candidates, intp depth
) noexcept nogil


cdef inline void set_nearest_two(
    NearestTwo* point, double nearest, double second, int32_t slot, double loss
) noexcept nogil:
    # No exchange pays if it costs one point more than the whole loss. Counting only that much
    # changes no decision, and keeps a huge second distance from swamping the sums.
    if point.weight * (second - nearest) > 2 * loss:
        second = nearest + 2 * loss / point.weight
    point.nearest, point.second, point.slot = nearest, second, slot


cdef inline bint has_list(flag barred) noexcept nogil:
    return barred == 0 or barred & IS_MEDOID != 0


cdef inline double removal_loss(const NearestTwo* point) noexcept nogil:
    """How much more this point costs without its medoid."""
    return point.weight * (point.second - point.nearest)


cdef inline double rank_of(double profit, double loss) noexcept nogil:
    """Negative if it helps. In steps of 10,000 ties, since a profit's rounding varies by layout."""
    return -ceil((profit - tie_width(loss)) / (1e4 * tie_width(loss)))
