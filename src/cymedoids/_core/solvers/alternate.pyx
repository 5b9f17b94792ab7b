"""Modified k-medoids: assign and update in turn. A round costs only what changed."""

from libc.stdint cimport int64_t
from libc.string cimport memcpy, memset

from cymedoids._core.simd.table cimport listing, span
from cymedoids._core.runtime.team cimport allocate, memory_mark, release_since, report
from cymedoids._core.assignment cimport find_nearest, settle_labels
from cymedoids._core.ledger cimport open_ledger
from cymedoids._core.update cimport update_medoids


cdef void reassign(
    Team* team, const Source* source, Picks medoids, const char* moved, intp* labels, double* costs
) noexcept nogil:
    """Bring the assignment up to date, looking at the other medoids only where they may win."""
    cdef int64_t mark = memory_mark(team)
    cdef intp n = source.n_points, k = medoids.count, n_moved = 0, n_unsure = 0, c, point, p
    cdef intp* clusters = <intp*>allocate(team, k, sizeof(intp))
    cdef intp* movers = <intp*>allocate(team, k, sizeof(intp))
    cdef intp* unsure = <intp*>allocate(team, n, sizeof(intp))
    cdef intp* found = <intp*>allocate(team, n, sizeof(intp))
    cdef double* offers = <double*>allocate(team, n, sizeof(double))
    if team.status:
        return
    for c in range(k):
        if moved[c]:
            clusters[n_moved], movers[n_moved] = c, medoids.listed[c]
            n_moved += 1
    find_nearest(team, source, span(0, n), listing(movers, n_moved), found, offers)
    if team.status:
        return

    for point in range(n):
        c = clusters[found[point]]
        if n_moved == k or offers[point] < costs[point]:
            labels[point], costs[point] = c, offers[point]
        elif moved[labels[point]]:
            unsure[n_unsure] = point
            n_unsure += 1
        elif offers[point] == costs[point] and c < labels[point]:
            labels[point] = c
    find_nearest(team, source, listing(unsure, n_unsure), medoids, found, offers)
    for p in range(n_unsure if not team.status else 0):
        labels[unsure[p]], costs[unsure[p]] = found[p], offers[p]
    release_since(team, mark)


cdef void alternate(
    Team* team, Source* source, const Options* options, Clustering* result, Ledger* inherited=NULL
) noexcept nogil:
    """`inherited` holds the totals of all points as one cluster, and gets those of the result."""
    cdef int64_t mark = memory_mark(team)
    cdef intp n = source.n_points, k = options.n_clusters, point, n_moved
    cdef Picks medoids = listing(result.medoids, k)
    cdef intp* labels = result.labels
    cdef intp* old_labels = <intp*>allocate(team, n, sizeof(intp))
    cdef double* costs = <double*>allocate(team, n, sizeof(double))
    cdef char* changed = <char*>allocate(team, k, 1)
    find_nearest(team, source, span(0, n), medoids, labels, costs)
    if team.status:
        return
    result.loss = settle_labels(source, medoids, labels, costs)
    memset(changed, True, k)
    cdef Ledger ledger = open_ledger(team, inherited, labels, n, k)

    while result.n_iter != options.max_iter:
        report(team, "alternate", result.n_iter, 0, result.loss)
        memset(changed, False, options.n_fixed)
        n_moved = update_medoids(
            team, source, labels, result.medoids, k, changed,
            &ledger if source.same_points else NULL,
        )
        if team.status:
            return
        result.n_iter += 1
        result.n_swaps += n_moved
        if n_moved == 0:
            result.converged = True
            break
        memcpy(old_labels, labels, n * sizeof(intp))
        reassign(team, source, medoids, changed, labels, costs)
        if team.status:
            return
        result.loss = settle_labels(source, medoids, labels, costs)
        # A site that one cluster left is open to all the others.
        memset(changed, not source.same_points, k)
        for point in range(n):
            if labels[point] != old_labels[point]:
                changed[labels[point]] = changed[old_labels[point]] = True
    release_since(team, mark)
