from libc.stdint cimport int32_t, int64_t

from cymedoids._core.distance cimport Panel
from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team, Worker
from cymedoids._core.runtime.views cimport flag
from cymedoids._core.simd.table cimport Picks
from cymedoids._core.source.base cimport Source

cdef packed struct Neighbour:
    double distance
    int32_t point

cdef struct List:
    Neighbour* items
    int32_t count
    int32_t capacity

# For each listed candidate j, every point i with d(i, j) <= radii[i].
cdef struct Lists:
    Source* source
    double* radii
    List* of          # by candidate
    Picks listed
    Panel panel       # of the listed candidates
    double density    # roughly the share of their pairs that the lists hold
    Neighbour* store  # one block for most of their items, so that it can be in huge pages
    intp store_size
    int64_t stored
    double allowance  # how many more items widening may add

cdef void choose_listed(Team* team, Lists* lists, const flag* barred) noexcept nogil
cdef double sampled_density(
    Team* team, const Lists* lists, Picks points, Picks candidates
) noexcept nogil
cdef void prepare_loading(Team* team, Lists* lists) noexcept nogil
cdef void collect(Worker* worker, Lists* lists, Picks points, Picks candidates) noexcept nogil
cdef void load_lists(Team* team, Lists* lists, Picks candidates) noexcept nogil
cdef void widen_lists(Team* team, Lists* lists, Picks points, const double* radii) noexcept nogil


cdef inline bint is_outgrown(const Lists* lists) noexcept nogil:
    """Widening has given up, and the lists are of no more use."""
    return lists.allowance < 0
