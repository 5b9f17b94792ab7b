"""Plans that use a forbidden pair, or a cost so large that it stands for one."""

from libc.math cimport INFINITY, nextafter

from cymedoids._core.checks cimport require
from cymedoids._core.own_distances cimport own_distances
from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport release
from cymedoids._core.runtime.views cimport address, new_doubles, new_indices, view
from cymedoids._core.solvers.cover.plan cimport find_sites, list_eligible
from cymedoids._core.source.base cimport set_ceiling, weight_of

# A cost stands for a forbidden pair if the others in use are this many times lower, and if the
# pairs like it, down to a quarter of it, make up a tenth of the loss.
cdef double GAP = 16
cdef double LIKE = 0.25
cdef double NOTABLE_SHARE = 0.1

cdef double SOFT_CEILING = 4  # times the ordinary costs
cdef double STRESS = 2


cdef double highest_below(
    const Source* source, const double[::1] costs, double limit
) noexcept nogil:
    cdef double highest = 0
    cdef intp point
    for point in range(costs.shape[0]):
        if highest < costs[point] <= limit and weight_of(source, point) > 0:
            highest = costs[point]
    return highest


cdef Gap gap_among(const Source* source, const double[::1] costs, double loss) noexcept nogil:
    cdef bint forbids = source.highest_finite > 0
    cdef double highest = highest_below(source, costs, INFINITY), huge_loss = 0
    cdef double limit = nextafter(source.ceiling, 0) if forbids else LIKE * highest
    cdef Gap gap = Gap(highest_below(source, costs, limit), limit)
    cdef intp point
    if forbids:
        return gap
    for point in range(costs.shape[0]):
        if costs[point] > limit:
            huge_loss += weight_of(source, point) * costs[point]
    if 0 < GAP * gap.ordinary < highest and huge_loss > NOTABLE_SHARE * loss:
        return gap
    return Gap(highest, INFINITY)


cdef double[::1] costs_in(
    Team* team, const Source* source, const Clustering* result
) noexcept nogil:
    cdef double[::1] costs = new_doubles(team, source.n_points)
    own_distances(
        team, source, view(result.medoids, result.n_medoids), view(result.labels, source.n_points),
        costs,
    )
    return costs


cdef Gap find_gap(Team* team, const Source* source, const Clustering* result) noexcept nogil:
    cdef double[::1] costs = costs_in(team, source, result)
    cdef Gap gap = Gap(0, INFINITY) if team.status else gap_among(source, costs, result.loss)
    release(team, address(costs))
    return gap


cdef Source soften(Team* team, const Source* source, Gap gap) noexcept nogil:
    """The source with huge costs lowered to bearable ones, and with weights of its own."""
    cdef Source softened = source[0]
    cdef double[::1] weights = new_doubles(team, source.n_points)
    cdef intp point
    for point in range(weights.shape[0]):
        weights[point] = weight_of(source, point)
    softened.weights = address(weights)
    set_ceiling(&softened, min(SOFT_CEILING * gap.ordinary or source.highest_finite, gap.limit))
    return softened


cdef bint stress_unserved(
    Team* team, const Source* source, Gap gap, const Clustering* result, Source* softened
) noexcept nogil:
    """Raise the weights of the points that pay a huge cost. Returns whether there are any."""
    cdef double[::1] costs = costs_in(team, source, result)
    cdef double[::1] weights = view(softened.weights, source.n_points)
    cdef bint found = False
    cdef intp point
    if not team.status:
        for point in range(source.n_points):
            if costs[point] > gap.limit and weights[point] > 0:
                weights[point], found = weights[point] * STRESS, True
    release(team, address(costs))
    return found


cdef bint require_allowed_plan(
    Team* team, const Source* source, const Clustering* result, double[::1] costs
) noexcept nogil:
    """Name a point that the plan does not serve. Those without weight get an infinite cost."""
    cdef intp[::1] left = new_indices(team, source.n_points)
    cdef intp n_left = 0, point, p
    if team.status:
        return False
    for point in range(costs.shape[0]):
        if costs[point] >= source.ceiling:
            costs[point], left[n_left] = INFINITY, point
            n_left += weight_of(source, point) > 0
    if n_left == 0:
        return True
    cdef intp[::1] sites = new_indices(team, n_left)
    cdef double[::1] offers = new_doubles(team, n_left)
    find_sites(team, source, list_eligible(team, source), left[:n_left], sites, offers)
    if not team.status:
        for p in range(n_left):
            require(
                team, offers[p] < source.ceiling,
                "every candidate is forbidden for row %zd", left[p],
            )
    return require(
        team, False, "no plan was found that serves every row without a forbidden pair: the best "
        "one with %zd medoids leaves out row %zd (%zd in all). cover(..., radius=math.inf) finds "
        "a number of medoids that is enough", result.n_medoids, left[0], n_left,
    )
