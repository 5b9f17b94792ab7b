"""Choosing the candidates among which a round makes its exchanges."""

from cymedoids._core.runtime.ordering cimport Ranked
from cymedoids._core.runtime.team cimport allocate, allocate_zeros, release
from cymedoids._core.simd.table cimport listing, pick, span


cdef inline intp home_of(const Screening* screening, intp candidate) noexcept nogil:
    """Candidates that tie between medoids are spread out, or the first would have them all."""
    if not screening.source.same_points:
        return <intp>screening.slots[candidate]
    cdef const Standing* standing = &screening.standings[candidate]
    return standing.slot if standing.first < standing.second else candidate % screening.k


cdef Picks draw_up_shortlist(
    Team* team, const Screening* screening, Picks candidates, intp depth
) noexcept nogil:
    """Each cluster's medoid and its `depth` most promising candidates, in the order given.

    The best overall would be near copies of one another, of which only one can be taken.
    """
    cdef intp k = screening.k, p, j, home, place, count = 0
    cdef Ranked* tops = <Ranked*>allocate(team, depth * k, sizeof(Ranked))
    cdef intp* sizes = <intp*>allocate_zeros(team, k, sizeof(intp))
    cdef double* bars = <double*>allocate(team, k, sizeof(double))  # the profit of each top's last
    cdef char* chosen = <char*>allocate_zeros(team, candidates.count, 1)
    cdef intp* shortlist = <intp*>allocate(team, (depth + 1) * k + 1, sizeof(intp))
    cdef double key
    cdef Ranked* top
    if team.status:
        return span(0, 0)
    for p in range(candidates.count):
        j = pick(candidates, p)
        if not may_enter(screening, j):
            continue
        home = home_of(screening, j)
        top, place = tops + home * depth, sizes[home]
        if place == depth and screening.profits[j] <= bars[home]:
            continue
        key = rank_of(screening, j)
        if place == depth:
            place -= 1
            if not key < top[place].key:
                continue
            chosen[top[place].index] = False
        else:
            sizes[home] += 1
        while place and key < top[place - 1].key:
            top[place] = top[place - 1]
            place -= 1
        top[place], chosen[p] = Ranked(key, p), True
        bars[home] = screening.profits[pick(candidates, top[sizes[home] - 1].index)]
    for p in range(candidates.count):
        shortlist[count] = pick(candidates, p)
        count += chosen[p] | screening.is_medoid[pick(candidates, p)]
    release(team, tops)
    release(team, sizes)
    release(team, bars)
    release(team, chosen)
    return listing(shortlist, count)
