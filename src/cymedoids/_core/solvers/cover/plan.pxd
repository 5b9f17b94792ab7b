from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport Team
from cymedoids._core.source.base cimport Source, weight_of

# Medoids, and how they serve all the points.
cdef struct Plan:
    const Source* source
    intp* medoids  # with room for every candidate
    intp k
    intp* labels
    double* costs
    double loss
    double radius  # the largest cost of a point that has any weight
    intp farthest  # that point
    double work    # the distances that keeping all this up to date has taken, roughly

cdef Plan open_plan(Team* team, const Source* source, intp* labels) noexcept nogil
cdef void follow(Team* team, Plan* plan, const intp[::1] medoids) noexcept nogil
cdef intp[::1] list_eligible(Team* team, const Source* source) noexcept nogil
cdef void find_sites(
    Team* team, const Source* source, const intp[::1] eligible, const intp[::1] points,
    intp[::1] sites, double[::1] costs,
) noexcept nogil
cdef void cover_greedily(Team* team, Plan* plan, intp most, double radius) noexcept nogil
cdef void spread(Team* team, Plan* plan, intp most, double radius) noexcept nogil


cdef inline bint is_beyond(const Plan* plan, intp point, double radius) noexcept nogil:
    return plan.costs[point] > radius and weight_of(plan.source, point) > 0
