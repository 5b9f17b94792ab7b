"""Modified k-medoids: assign and update in turn. A round costs only what changed."""

from libc.stdint cimport int64_t

from cymedoids._core.assignment cimport find_nearest, reassign, settle_labels
from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport memory_mark, release_since, report
from cymedoids._core.runtime.views cimport (
    copy,
    fill,
    flag,
    new_doubles,
    new_flags,
    new_indices,
    view,
)
from cymedoids._core.source.base cimport all_points, picks_of
from cymedoids._core.update cimport open_totals, update_medoids


cdef void alternate(
    Team* team, Source* source, const Options* options, Clustering* result,
    ClusterTotals* inherited=NULL,
) noexcept nogil:
    """`inherited` holds the totals of all points as one cluster, and gets those of the result."""
    cdef int64_t mark = memory_mark(team)
    cdef intp n = source.n_points, k = options.n_clusters, point, n_moved
    cdef intp[::1] medoids = view(result.medoids, k), labels = view(result.labels, n)
    cdef intp[::1] old_labels = new_indices(team, n)
    cdef double[::1] costs = new_doubles(team, n)
    cdef flag[::1] changed = new_flags(team, k)
    find_nearest(team, source, all_points(source), picks_of(medoids), labels, costs)
    if team.status:
        return
    result.loss = settle_labels(source, picks_of(medoids), labels, costs)
    fill(changed, True)
    cdef ClusterTotals totals = open_totals(team, inherited, labels, k)

    while result.n_iter != options.max_iter:
        report(team, "alternate", result.n_iter, 0, result.loss)
        fill(changed[:options.n_fixed], False)
        n_moved = update_medoids(
            team, source, labels, medoids, changed, &totals if source.same_points else NULL
        )
        if team.status:
            return
        result.n_iter += 1
        result.n_swaps += n_moved
        if n_moved == 0:
            result.converged = True
            break
        copy(old_labels, labels)
        reassign(team, source, picks_of(medoids), changed, labels, costs)
        if team.status:
            return
        result.loss = settle_labels(source, picks_of(medoids), labels, costs)
        fill(changed, not source.same_points)  # a site that one cluster left is open to all
        for point in range(n):
            if labels[point] != old_labels[point]:
                changed[labels[point]] = changed[old_labels[point]] = True
    release_since(team, mark)
