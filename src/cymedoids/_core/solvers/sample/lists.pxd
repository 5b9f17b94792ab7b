from libc.math cimport INFINITY
from libc.stdint cimport uint64_t

from cymedoids._core.runtime.ordering cimport Groups
from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team
from cymedoids._core.runtime.views cimport view
from cymedoids._core.simd.table cimport Picks
from cymedoids._core.solvers.sample.neighbours cimport THIRD, Neighbours, distance_of
from cymedoids._core.source.base cimport Source

# A candidate, and links to the points that it may serve.
cdef struct List:
    intp candidate
    uint64_t* links
    intp count

# The first k are those of the medoids, by slot.
cdef struct Lists:
    List* of
    intp count
    intp n_links

cdef Lists load_lists(
    Team* team, const Source* source, Picks rows, const Neighbours* neighbours,
    const intp[::1] medoids, Groups nominees, uint64_t seed,
) noexcept nogil


cdef inline uint64_t[::1] links_of(List each) noexcept nogil:
    return view(each.links, each.count)


cdef inline double list_radius(const uint64_t[::1] nearest) noexcept nogil:
    """Just below a point's third medoid, or copies of a medoid would fill the lists."""
    cdef double third = distance_of(nearest[<intp>THIRD])
    return third * (1 - 1e-6) if third > 0 else -INFINITY
