"""A local optimum can leave a remote group without a medoid, while two share a large group.

Neither of the two gains by leaving, unless the other then moves to the middle: that takes two
exchanges, of which the first does harm.
"""

from libc.math cimport INFINITY

from cymedoids._core.assignment cimport find_nearest
from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team
from cymedoids._core.runtime.views cimport new_doubles, new_indices, new_zeros
from cymedoids._core.simd.table cimport span
from cymedoids._core.solvers.removal cimport hoped_removal_loss
from cymedoids._core.solvers.swap.solution cimport IS_MEDOID, NOT_ELIGIBLE, NearestTwo, removal_loss

cdef double REMOTENESS = 2     # a remote point costs so many times more than it needs to
cdef double LEAST_HOPE = 3e-3  # of the loss, for which a further search is worth its time


cdef intp furthest_candidate(Team* team, const Solution* solution) noexcept nogil:
    """The furthest member of the cluster whose far points cost most, or -1 if none is remote."""
    cdef double[::1] reaches = new_zeros(team, solution.k), far_costs = new_zeros(team, solution.k)
    cdef intp[::1] furthest = new_indices(team, solution.k)
    cdef intp n = solution.source.n_points, best = 0, point, slot
    cdef const NearestTwo* two
    cdef double weight = 0
    if team.status:
        return -1
    for point in range(n):
        two = &solution.points[point]
        weight += two.weight
        if two.nearest > reaches[two.slot] and two.weight > 0:
            if not solution.barred[point] & (IS_MEDOID | NOT_ELIGIBLE):
                reaches[two.slot], furthest[two.slot] = two.nearest, point
    for point in range(n):
        two = &solution.points[point]
        if 2 * two.nearest > reaches[two.slot] > REMOTENESS * solution.loss / weight:
            far_costs[two.slot] += two.weight * two.nearest
    for slot in range(solution.k):
        best = slot if far_costs[slot] > far_costs[best] else best
    return furthest[best] if far_costs[best] > LEAST_HOPE * solution.loss else -1


cdef void find_remote_group(SwapJob* job, const Solution* solution) noexcept nogil:
    """Set the job's `leaving` and `entering` if such a pair of exchanges is likely to help."""
    cdef Team* team = job.team
    if not (job.seeks_remote and job.result.converged):
        return
    cdef intp n = solution.source.n_points, leaving = -1, point, slot
    cdef intp entering = furthest_candidate(team, solution)
    if entering < 0:
        return
    cdef double[::1] removal = new_zeros(team, solution.k), losses = new_zeros(team, solution.k)
    cdef double[::1] costs = new_doubles(team, n)
    cdef double gain = 0, left = 0, cheapest = INFINITY, price
    cdef const NearestTwo* two
    find_nearest(team, job.mirror, span(0, n), span(entering, 1), new_indices(team, n), costs)
    if team.status:
        return
    for point in range(n):
        two = &solution.points[point]
        removal[two.slot] += removal_loss(two)
        losses[two.slot] += two.weight * two.nearest
        if costs[point] < two.nearest:
            gain += two.weight * (two.nearest - costs[point])
            left += two.weight * costs[point]
    for slot in range(solution.n_fixed, solution.k):
        price = hoped_removal_loss(removal[slot], losses[slot])
        if price < cheapest:
            cheapest, leaving = price, solution.medoids[slot]
    if gain > max(cheapest + LEAST_HOPE * solution.loss, REMOTENESS * left):
        job.leaving, job.entering = leaving, entering
