from libc.stdint cimport int32_t, int64_t

from cymedoids._core.distance cimport Panel
from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team, Worker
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
    double density    # roughly the share of all pairs that they hold
    List* of          # by candidate
    char* is_listed   # by candidate
    Picks listed      # those candidates
    Panel panel       # of them
    Neighbour* store  # one block for most of their items, so that it can be in huge pages
    intp store_size
    int64_t stored
    double allowance  # how many more items widening may add

cdef Lists open_lists(Team* team, Source* source) noexcept nogil
cdef double sampled_density(
    Team* team, const Lists* lists, Picks among_points, Picks among_candidates
) noexcept nogil
cdef void gather_listed(Team* team, Lists* lists) noexcept nogil
cdef void add_lists(Team* team, Lists* lists, Picks candidates) noexcept nogil
cdef void prepare_loading(Team* team, Lists* lists) noexcept nogil
cdef void collect(
    Worker* worker, Lists* lists, Picks points, Picks candidates, const Panel* panel, intp first
) noexcept nogil
cdef void load_lists(Team* team, Lists* lists) noexcept nogil
cdef void widen_lists(Team* team, Lists* lists, Picks points, const double* radii) noexcept nogil


cdef inline bint is_outgrown(const Lists* lists) noexcept nogil:
    """Widening has given up, and the lists are of no more use."""
    return lists.allowance < 0
