from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy

from cymedoids._core.runtime.platform cimport intp, prefetch_near
from cymedoids._core.runtime.team cimport Team, allocate
from cymedoids._core.runtime.views cimport view, view_2d
from cymedoids._core.source.base cimport Source

# A link is a distance and an index in one word: a float64 whose lowest bits hold the index. That
# leaves the precision of a float32, and links compare like their distances.
cdef enum:
    INDEX_BITS = 28
    NO_INDEX = (1 << INDEX_BITS) - 1
    N_NEAREST = 8  # a point's links fill one cache line
    THIRD = 2      # as a rank
    LINKS_AHEAD = 12

# Beyond its third medoid, a point keeps those within so many times its cost. The members of farther
# clusters hardly ever serve it better. With few features, that leaves three or four.
cdef double REACH

# Links from the medoids to points of some weight: slot s has those from starts[s] on.
cdef struct BySlot:
    uint64_t* links
    intp* starts

cdef struct Neighbours:
    intp n_points
    intp k
    uint64_t* nearest  # [point, rank]: links to its nearest medoids that are within reach
    BySlot all         # the same links the other way
    BySlot members     # and only those of the first rank

cdef Neighbours link_back(
    Team* team, const Source* source, const uint64_t[:, ::1] nearest, intp k
) noexcept nogil


cdef inline uint64_t link_to(intp index, double distance) noexcept nogil:
    cdef int64_t bits
    memcpy(&bits, &distance, sizeof(double))
    bits = max(bits, 0)  # rounding may have taken it below
    return <uint64_t>bits >> INDEX_BITS << INDEX_BITS | index


cdef inline intp index_of(uint64_t link) noexcept nogil:
    return link & NO_INDEX


cdef inline double distance_of(uint64_t link) noexcept nogil:
    cdef uint64_t bits = link >> INDEX_BITS << INDEX_BITS
    cdef double distance
    memcpy(&distance, &bits, sizeof(double))
    return distance


cdef inline uint64_t no_link() noexcept nogil:
    """To nowhere, at an infinite distance."""
    return 0x7FF0000000000000ULL | NO_INDEX


cdef inline void insert_link(uint64_t[::1] ascending, uint64_t link) noexcept nogil:
    """The farthest drops out. It does not branch, since the outcomes are too random."""
    cdef intp rank
    for rank in range(N_NEAREST - 1, 0, -1):
        ascending[rank] = max(min(ascending[rank], link), ascending[rank - 1])
    ascending[0] = min(ascending[0], link)


cdef inline uint64_t[:, ::1] new_nearest(Team* team, intp n) noexcept nogil:
    return view_2d(<uint64_t*>allocate(team, n * N_NEAREST, sizeof(uint64_t)), n, N_NEAREST)


cdef inline uint64_t[:, ::1] nearest_of(const Neighbours* neighbours) noexcept nogil:
    return view_2d(neighbours.nearest, neighbours.n_points, N_NEAREST)


cdef inline uint64_t[::1] links_from(BySlot grouped, intp slot) noexcept nogil:
    cdef const intp* starts = grouped.starts + slot
    return view(grouped.links + starts[0], starts[1] - starts[0])


cdef inline uint64_t[::1] neighbourhood(const Neighbours* neighbours, intp slot) noexcept nogil:
    """Links to the points that a candidate from this cluster is measured against."""
    return links_from(neighbours.all, slot)


cdef inline intp count_links(const Neighbours* neighbours) noexcept nogil:
    return neighbours.all.starts[neighbours.k]


cdef inline void fetch_ahead(
    const uint64_t[:, ::1] nearest, const uint64_t[::1] links, intp position
) noexcept nogil:
    """In a loop over links, ask for the point that a later one leads to."""
    prefetch_near(&nearest[index_of(links[min(position + LINKS_AHEAD, links.shape[0] - 1)]), 0])
