"""Each cluster's neighbourhood: the points that have its medoid among their nearest few.

They are nearly all the points that could gain by a new medoid from that cluster.
"""

from cymedoids._core.runtime.views cimport address, new_counts
from cymedoids._core.source.base cimport weight_of

REACH = 2


cdef inline BySlot sort_by_slot(
    Team* team, const Source* source, const uint64_t[:, ::1] nearest, intp k, intp n_ranks
) noexcept nogil:
    """A counting sort."""
    cdef intp[::1] starts = new_counts(team, k + 3)
    cdef intp n = nearest.shape[0], point, rank, slot
    if team.status:
        return BySlot(NULL, NULL)
    for point in range(n):
        if weight_of(source, point) > 0:
            for rank in range(n_ranks):
                starts[min(index_of(nearest[point, rank]), k) + 2] += 1
    for slot in range(k):
        starts[slot + 2] += starts[slot + 1]
    cdef uint64_t[::1] links = view(
        <uint64_t*>allocate(team, starts[k + 1], sizeof(uint64_t)), starts[k + 1]
    )
    if team.status:
        return BySlot(NULL, NULL)
    for point in range(n):
        if weight_of(source, point) > 0:
            for rank in range(n_ranks):
                slot = index_of(nearest[point, rank])
                if slot == NO_INDEX:
                    break
                links[starts[slot + 1]] = link_to(point, distance_of(nearest[point, rank]))
                starts[slot + 1] += 1
    return BySlot(address(links), address(starts))


cdef Neighbours link_back(
    Team* team, const Source* source, const uint64_t[:, ::1] nearest, intp k
) noexcept nogil:
    """It has its own copy of the links, which exchanges may change."""
    cdef uint64_t[:, ::1] kept = new_nearest(team, nearest.shape[0])
    cdef uint64_t farthest, link
    cdef intp point, rank
    if team.status:
        return Neighbours(0, k, NULL, BySlot(NULL, NULL), BySlot(NULL, NULL))
    for point in range(kept.shape[0]):
        farthest = max(
            nearest[point, <intp>THIRD], link_to(NO_INDEX, REACH * distance_of(nearest[point, 0]))
        )
        for rank in range(N_NEAREST):
            link = nearest[point, rank]
            kept[point, rank] = (
                link if (link <= farthest) & (index_of(link) != NO_INDEX) else no_link()
            )
    cdef BySlot all = sort_by_slot(team, source, kept, k, N_NEAREST)
    cdef BySlot members = sort_by_slot(team, source, kept, k, 1)
    return Neighbours(kept.shape[0], k, &kept[0, 0], all, members)
