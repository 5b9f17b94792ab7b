"""Labels for a solution in which no point pays more than the outliers' distance."""

from cymedoids._core.assignment cimport find_nearest, settle_labels
from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.views cimport new_doubles, view
from cymedoids._core.simd.table cimport Picks, listing
from cymedoids._core.solvers.clustering cimport OUTLIER
from cymedoids._core.source.base cimport all_points


cdef void mark_outliers(
    Team* team, const Source* source, double limit, Clustering* result, double* wanted
) noexcept nogil:
    """Label again without the ceiling, under which all far medoids tie."""
    cdef intp n = source.n_points, point
    cdef intp[::1] labels = view(result.labels, n)
    cdef double[::1] costs = new_doubles(team, n) if wanted == NULL else view(wanted, n)
    cdef Picks medoids = listing(result.medoids, result.n_medoids)
    find_nearest(team, source, all_points(source), medoids, labels, costs)
    if team.status:
        return
    settle_labels(source, medoids, labels, costs)
    for point in range(n):
        if costs[point] > limit:
            labels[point] = OUTLIER
