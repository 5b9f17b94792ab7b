"""The medoid update: in each cluster, the member with the smallest total distance."""

from libc.math cimport INFINITY
from libc.stdint cimport int64_t

from cymedoids._core.simd.dispatch cimport kernels
from cymedoids._core.simd.table cimport Picks, pick, span
from cymedoids._core.runtime.ordering cimport Groups, group_by, members_of, tie_width
from cymedoids._core.runtime.team cimport allocate, allocate_zeros, memory_mark, release_since
from cymedoids._core.distance cimport is_eligible
from cymedoids._core.ledger cimport settle_ledger
from cymedoids._core.sums cimport Rectangle, sum_rectangles


cdef Picks candidates_of(const Source* source, Groups clusters, intp c) noexcept nogil:
    """Sites are not points, so a cluster may move to any of them."""
    return members_of(clusters, c) if source.same_points else span(0, source.n_candidates)


cdef intp best_candidate(
    Picks candidates, double* totals, intp medoid, const char* taken
) noexcept nogil:
    """The lowest of the best, unless the medoid is among them."""
    cdef intp p
    cdef double bar, own = INFINITY
    for p in range(candidates.count):
        if pick(candidates, p) == medoid:
            own = totals[p]
        elif taken[pick(candidates, p)]:
            totals[p] = INFINITY
    bar = totals[kernels.first_smallest(totals, False, candidates.count)]
    bar += tie_width(bar)
    for p in range(candidates.count if own > bar else 0):
        if totals[p] <= bar:
            return pick(candidates, p)
    return medoid


cdef intp update_medoids(
    Team* team, const Source* source, const intp* labels, intp* medoids, intp n_clusters,
    char* open_to_change, Ledger* ledger=NULL,
) noexcept nogil:
    """Update the clusters whose flag is set. Returns how many changed, and leaves those set.

    With a ledger, which needs `same_points`, only the points that have moved are read again.
    """
    cdef int64_t mark = memory_mark(team)
    cdef Groups clusters = group_by(team, labels, source.n_points, n_clusters)
    cdef char* taken = <char*>allocate_zeros(team, source.n_candidates, 1)
    cdef Rectangle* rectangles = <Rectangle*>allocate(team, n_clusters, sizeof(Rectangle))
    cdef intp c, p, best, n_open = 0, n_totals = 0, n_changed = 0
    cdef Picks candidates
    cdef double* totals
    if team.status:
        return 0

    for p in range(source.n_candidates):
        taken[p] = not is_eligible(source, p)
    for c in range(n_clusters):
        taken[medoids[c]] = True
        open_to_change[c] = open_to_change[c] and members_of(clusters, c).count > 0
        if open_to_change[c]:
            n_totals += candidates_of(source, clusters, c).count
    totals = <double*>allocate(team, n_totals, sizeof(double))
    if team.status:
        return 0

    n_totals = 0
    for c in range(n_clusters):
        if open_to_change[c]:
            candidates = candidates_of(source, clusters, c)
            rectangles[n_open] = Rectangle(members_of(clusters, c), candidates, totals + n_totals)
            n_open += 1
            n_totals += candidates.count
    if ledger == NULL:
        sum_rectangles(team, source, rectangles, n_open)
    else:
        settle_ledger(team, source, ledger, labels, clusters, n_clusters, open_to_change)
    if team.status:
        return 0

    for c in range(n_clusters):
        if open_to_change[c]:
            candidates = candidates_of(source, clusters, c)
            for p in range(candidates.count if ledger != NULL else 0):
                totals[p] = ledger.totals[pick(candidates, p)]
            best = best_candidate(candidates, totals, medoids[c], taken)
            totals += candidates.count
            open_to_change[c] = best != medoids[c]
            n_changed += open_to_change[c]
            taken[medoids[c]] = not is_eligible(source, medoids[c])
            medoids[c], taken[best] = best, True
    release_since(team, mark)
    return n_changed
