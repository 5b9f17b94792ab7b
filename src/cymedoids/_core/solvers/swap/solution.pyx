"""The current medoids, and the choice of candidates after a screening."""

from libc.stdint cimport int64_t

from cymedoids._core.runtime.ordering cimport Ranked
from cymedoids._core.runtime.team cimport allocate, memory_mark, release_since
from cymedoids._core.runtime.views cimport (
    address,
    new_counts,
    new_doubles,
    new_flags,
    new_indices,
    new_zeros,
    view,
)
from cymedoids._core.simd.table cimport listing, pick, span
from cymedoids._core.source.base cimport is_eligible, weight_of


cdef Solution open_solution(
    Team* team, Source* source, intp[::1] medoids, intp n_fixed
) noexcept nogil:
    """It changes the medoids in place. The distances and the loss are an engine's to fill in."""
    cdef intp k = medoids.shape[0], m = source.n_candidates, point, j, slot
    cdef NearestTwo* points = <NearestTwo*>allocate(team, source.n_points, sizeof(NearestTwo))
    cdef flag[::1] barred = new_flags(team, m)
    cdef double[::1] profits = new_zeros(team, m), slots = new_doubles(team, m)
    if not team.status:
        for point in range(source.n_points):
            points[point] = NearestTwo(0, 0, weight_of(source, point), 0)
        for j in range(m):
            barred[j], slots[j] = 0 if is_eligible(source, j) else NOT_ELIGIBLE, j % k
        for slot in range(k):
            barred[medoids[slot]] |= IS_MEDOID
    return Solution(
        source, k, n_fixed, &medoids[0], 0, points,
        address(barred), address(profits), address(slots),
    )


cdef void replace_medoid(Solution* solution, intp* medoid, intp candidate) noexcept nogil:
    solution.barred[medoid[0]] &= ~IS_MEDOID
    solution.barred[candidate] |= IS_MEDOID
    medoid[0] = candidate


cdef intp most_profitable(const Solution* solution, double* bar) noexcept nogil:
    """As in R, the lowest of the best candidates, whose profits reach `bar`; -1 if none helps."""
    cdef const double[::1] profits = view(solution.profits, solution.source.n_candidates)
    cdef double best = 0
    cdef intp j
    for j in range(profits.shape[0]):
        best = max(best, profits[j])
    bar[0] = best - tie_width(solution.loss)
    for j in range(profits.shape[0]):
        if profits[j] >= bar[0] > 0:
            return j
    return -1


cdef inline intp home_of(const Solution* solution, intp candidate) noexcept nogil:
    """Candidates that tie between medoids are spread out, or the first would have them all."""
    if not solution.source.same_points:
        return <intp>solution.slots[candidate]
    cdef const NearestTwo* point = &solution.points[candidate]
    return point.slot if point.nearest < point.second else candidate % solution.k


cdef Picks draw_up_shortlist(
    Team* team, const Solution* solution, const double[::1] merits, Picks candidates, intp depth
) noexcept nogil:
    """Each cluster's medoid and its `depth` candidates of most merit, in the order given.

    The best overall would be near copies of one another, of which only one can be taken.
    """
    cdef intp k = solution.k, p, j, home, place, count = 0
    cdef intp[::1] shortlist = new_indices(team, (depth + 1) * k + 1)
    cdef int64_t mark = memory_mark(team)
    cdef Ranked* tops = <Ranked*>allocate(team, depth * k, sizeof(Ranked))
    cdef intp[::1] sizes = new_counts(team, k)
    cdef double[::1] last_merits = new_doubles(team, k)
    cdef flag[::1] chosen = new_flags(team, candidates.count)
    cdef const flag[::1] barred = view(solution.barred, merits.shape[0])
    cdef double key
    cdef Ranked* top
    if team.status:
        return span(0, 0)
    for p in range(candidates.count):
        j = pick(candidates, p)
        if barred[j]:
            continue
        home = home_of(solution, j)
        top, place = tops + home * depth, sizes[home]
        if place == depth and merits[j] <= last_merits[home]:
            continue
        key = rank_of(merits[j], solution.loss)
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
        last_merits[home] = merits[pick(candidates, top[sizes[home] - 1].index)]
    for p in range(candidates.count):
        shortlist[count] = pick(candidates, p)
        count += chosen[p] | barred[pick(candidates, p)] & IS_MEDOID
    release_since(team, mark)
    return listing(address(shortlist), count)
