"""Weighted samples on which a short search finds good medoids, for the search among all points.

A weight of 0 leaves a point out. Each function returns whether its sample is worth a search.
"""

from libc.stdint cimport uint64_t

from cymedoids._core.assignment cimport find_nearest
from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.rng cimport random_below
from cymedoids._core.runtime.views cimport flag, new_doubles, new_flags, new_indices, view
from cymedoids._core.simd.table cimport Picks, listing, pick, span
from cymedoids._core.solvers.swap.job cimport (
    LEAST_THINNING,
    SAMPLE_START,
    SAMPLED_RUN,
    THINNED_START,
    is_sampled,
    thinning_for,
    uses,
)
from cymedoids._core.source.base cimport is_eligible, picks_of, weight_of

cdef enum:
    MOST_THINNING = 32
    PROBED_POINTS = 256

cdef double CHEAP_SHARE = 0.25      # a point that costs less than this of the mean may be left out
cdef double CLUSTERS_PER_CROWD = 4  # a crowd keeps at least so many clusters' worth of points
cdef double MOST_KEPT = 0.8         # of the points, or the sample saves too little
cdef double MOST_KEPT_PROBES = 0.75


cdef bint sample_uniformly(SwapJob* job, double[::1] weights) noexcept nogil:
    """Better medoids make all the lists shorter."""
    cdef intp k = job.options.n_clusters, point
    cdef intp thinning = thinning_for(weights.shape[0], k, MOST_THINNING)
    cdef intp shift = SAMPLED_RUN * job.result.medoids[k - 1]  # so that each run has its own sample
    for point in range(weights.shape[0]):
        weights[point] = is_sampled(point + shift, thinning) * weight_of(job.source, point)
    return thinning >= LEAST_THINNING and uses(job, SAMPLE_START)


cdef double find_costs(
    const SwapJob* job, Picks points, intp[::1] labels, double[::1] costs
) noexcept nogil:
    """Weighted costs. Returns their mean, or 0 after a failure."""
    cdef Picks medoids = listing(job.result.medoids, job.options.n_clusters)
    cdef double mean = 0
    cdef intp p
    if not job.team.status:
        find_nearest(job.team, job.mirror, points, medoids, labels, costs)
    if job.team.status:
        return 0
    for p in range(points.count):
        costs[p] = weight_of(job.source, pick(points, p)) * max(costs[p], 0.0)
        mean += costs[p] / points.count
    return mean


cdef bint has_crowds(const SwapJob* job) noexcept nogil:
    """Whether a few probes show that `thin_crowds` would leave out many points."""
    cdef intp[::1] points = new_indices(job.team, PROBED_POINTS)
    cdef intp[::1] labels = new_indices(job.team, PROBED_POINTS)
    cdef double[::1] costs = new_doubles(job.team, PROBED_POINTS)
    cdef const intp* medoids = job.result.medoids
    cdef uint64_t seed = medoids[job.options.n_clusters - 1]
    cdef double kept = 0, mean
    cdef intp p
    for p in range(points.shape[0]):
        points[p] = random_below(&seed, job.source.n_points)
    mean = find_costs(job, picks_of(points), labels, costs)
    if not mean > 0:
        return False
    for p in range(PROBED_POINTS):
        kept += 1 if medoids[labels[p]] == points[p] else min(1.0, costs[p] / CHEAP_SHARE / mean)
    return kept < MOST_KEPT_PROBES * PROBED_POINTS


cdef void move_idle_medoids(
    SwapJob* job, const intp[::1] labels, const double[::1] weights
) noexcept nogil:
    """Move those that serve no sampled point into the sample, or they would be a crowd in it."""
    cdef intp n = labels.shape[0], k = job.options.n_clusters, n_free = 0, point, slot, drawn
    cdef intp[::1] medoids = view(job.result.medoids, k), free = new_indices(job.team, n)
    cdef flag[::1] serves = new_flags(job.team, k), is_medoid = new_flags(job.team, n)
    cdef uint64_t seed = medoids[k - 1]
    if job.team.status:
        return
    for slot in range(k):
        is_medoid[medoids[slot]] = True
    for point in range(n):
        if weights[point] > 0:
            serves[labels[point]], free[n_free] = True, point
            n_free += is_eligible(job.source, point) and not is_medoid[point]
    for slot in range(job.options.n_fixed, k):
        if n_free and not serves[slot]:
            drawn = random_below(&seed, n_free)
            n_free -= 1
            medoids[slot], free[drawn] = free[drawn], free[n_free]


cdef bint thin_crowds(SwapJob* job, double[::1] weights) noexcept nogil:
    """Keep few of the cheapest points. As medoids leave a crowd, all its lists would grow."""
    cdef intp n = weights.shape[0], count = 0, point
    cdef intp[::1] labels = new_indices(job.team, n)
    cdef double[::1] costs = new_doubles(job.team, n)
    cdef double mean = find_costs(job, span(0, n), labels, costs), owed = 0, chance
    cdef double least_chance = CLUSTERS_PER_CROWD / job.options.n_clusters
    if not mean > 0:
        return False
    for point in range(n):
        chance = min(1.0, costs[point] / CHEAP_SHARE / mean + least_chance)
        owed += chance
        weights[point] = weight_of(job.source, point) / chance if owed >= 1 else 0
        count += owed >= 1
        owed -= owed >= 1
    if not (0 < count < MOST_KEPT * n and uses(job, THINNED_START)):
        return False
    move_idle_medoids(job, labels, weights)
    return True
