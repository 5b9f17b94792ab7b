"""The medoid-update loops: in each cluster, the member with the smallest total distance."""

from libc.math cimport INFINITY, fabs
from libc.stdint cimport int64_t

from cymedoids._core.runtime.ordering cimport Groups, group_by, members_of, tie_width
from cymedoids._core.runtime.team cimport allocate, memory_mark, release_since
from cymedoids._core.runtime.views cimport (
    address,
    copy,
    fill,
    new_counts,
    new_doubles,
    new_flags,
    new_indices,
    new_zeros,
    view,
)
from cymedoids._core.simd.dispatch cimport kernels
from cymedoids._core.simd.table cimport Picks, pick
from cymedoids._core.source.base cimport all_candidates, is_eligible, picks_of
from cymedoids._core.sums cimport Rectangle, sum_rectangles

# A total whose churn is this many times its value is summed afresh, which keeps its rounding
# error well below the width of a tie.
cdef double MOST_CHURN = 500


cdef ClusterTotals open_totals(
    Team* team, const ClusterTotals* inherited, const intp[::1] labels, intp n_clusters
) noexcept nogil:
    """No totals yet, or those of all the points as one cluster, which the largest takes over."""
    cdef intp n = labels.shape[0], point, heir = -1
    cdef intp[::1] sizes = new_counts(team, n_clusters), heirs = new_indices(team, n)
    if inherited == NULL or team.status:
        fill(heirs, -1)
        return ClusterTotals(
            address(new_zeros(team, n)), address(new_zeros(team, n)), address(heirs)
        )
    for point in range(n):
        sizes[labels[point]] += 1
        if heir < 0 or sizes[labels[point]] > sizes[heir]:
            heir = labels[point]
    fill(heirs, heir)
    return ClusterTotals(inherited.totals, inherited.churn, address(heirs))


cdef Groups group_movers(
    Team* team, const intp[::1] labels, const intp[::1] other_labels, intp n_clusters
) noexcept nogil:
    """The points whose two labels differ, grouped by the first."""
    cdef intp n = labels.shape[0], point, p, count = 0
    cdef intp[::1] movers = new_indices(team, n), keys = new_indices(team, n)
    if team.status:
        return Groups(NULL, NULL)
    for point in range(n):
        if labels[point] != other_labels[point] and labels[point] >= 0:
            movers[count], keys[count] = point, labels[point]
            count += 1
    cdef Groups groups = group_by(team, keys[:count], n_clusters)
    cdef intp[::1] members = view(groups.members, count)
    for p in range(members.shape[0]):
        members[p] = movers[members[p]]
    return groups


cdef void refresh_totals(
    Team* team, const Source* source, ClusterTotals* kept, const intp[::1] labels, Groups clusters,
    const flag[::1] wanted,
) noexcept nogil:
    """Correct the wanted clusters' totals for the points that moved, instead of summing again.

    A cluster that changes unwanted must never be wanted.
    """
    cdef intp n = source.n_points, k = wanted.shape[0], c, p, point, first, count = 0, n_stale = 0
    cdef double[::1] totals = view(kept.totals, n), churn = view(kept.churn, n)
    cdef intp[::1] old_labels = view(kept.labels, n), stale = new_indices(team, n)
    cdef Groups came = group_movers(team, labels, old_labels, k)
    cdef Groups left = group_movers(team, old_labels, labels, k)
    cdef Rectangle* rectangles = <Rectangle*>allocate(team, 2 * k, sizeof(Rectangle))
    cdef double[::1] gains = new_zeros(team, n), losses = new_zeros(team, n)
    cdef double[::1] fresh = new_doubles(team, n)
    cdef flag[::1] corrected = new_flags(team, k)
    cdef Picks members
    if team.status:
        return

    for c in range(k):
        first, members = clusters.starts[c], members_of(clusters, c)
        corrected[c] = wanted[c] and (
            2 * members_of(came, c).count + members_of(left, c).count < members.count
        )
        if corrected[c]:
            rectangles[count] = Rectangle(members_of(came, c), members, &gains[first])
            rectangles[count + 1] = Rectangle(members_of(left, c), members, &losses[first])
            count += 2
    sum_rectangles(team, source, rectangles, count)
    if team.status:
        return

    count = 0
    for c in range(k):
        if not wanted[c]:
            continue
        first = n_stale
        for p in range(clusters.starts[c], clusters.starts[c + 1]):
            point = clusters.members[p]
            if corrected[c] and old_labels[point] == c:
                churn[point] += fabs(totals[point]) + fabs(gains[p])
                totals[point] += gains[p] - losses[p]
                if churn[point] <= MOST_CHURN * totals[point]:
                    continue
            stale[n_stale] = point
            n_stale += 1
        rectangles[count] = Rectangle(
            members_of(clusters, c), picks_of(stale[first:n_stale]), address(fresh[first:])
        )
        count += 1
    sum_rectangles(team, source, rectangles, count)
    for p in range(n_stale):
        totals[stale[p]], churn[stale[p]] = fresh[p], 0
    copy(old_labels, labels)


cdef Picks candidates_of(const Source* source, Groups clusters, intp c) noexcept nogil:
    """Sites are not points, so a cluster may move to any of them."""
    return members_of(clusters, c) if source.same_points else all_candidates(source)


cdef intp best_candidate(
    Picks candidates, double[::1] totals, intp medoid, const flag[::1] barred
) noexcept nogil:
    """The lowest of the best, unless the medoid is among them."""
    cdef intp p
    cdef double bar, own = INFINITY
    for p in range(candidates.count):
        if pick(candidates, p) == medoid:
            own = totals[p]
        elif barred[pick(candidates, p)]:
            totals[p] = INFINITY
    bar = totals[kernels.first_smallest(&totals[0], False, candidates.count)]
    bar += tie_width(bar)
    if own > bar:
        for p in range(candidates.count):
            if totals[p] <= bar:
                return pick(candidates, p)
    return medoid


cdef intp update_medoids(
    Team* team, const Source* source, const intp[::1] labels, intp[::1] medoids,
    flag[::1] open_to_change, ClusterTotals* kept=NULL,
) noexcept nogil:
    """Update the clusters whose flag is set. Returns how many changed, and leaves those set.

    With kept totals, which need `same_points`, only the points that have moved are read again.
    """
    cdef int64_t mark = memory_mark(team)
    cdef intp k = medoids.shape[0], c, p, best, n_open = 0, n_changed = 0
    cdef Groups clusters = group_by(team, labels, k)
    cdef flag[::1] barred = new_flags(team, source.n_candidates)
    cdef intp[::1] starts = new_counts(team, k + 1)  # of each cluster's totals
    cdef Rectangle* rectangles = <Rectangle*>allocate(team, k, sizeof(Rectangle))
    cdef Picks candidates
    if team.status:
        return 0

    for p in range(source.n_candidates):
        barred[p] = not is_eligible(source, p)
    for c in range(k):
        barred[medoids[c]] = True
        open_to_change[c] = open_to_change[c] and members_of(clusters, c).count > 0
        starts[c + 1] = starts[c] + open_to_change[c] * candidates_of(source, clusters, c).count
    cdef double[::1] totals = new_doubles(team, starts[k])
    if team.status:
        return 0

    if kept != NULL:
        refresh_totals(team, source, kept, labels, clusters, open_to_change)
    for c in range(k):
        candidates = candidates_of(source, clusters, c)
        if open_to_change[c] and kept != NULL:
            for p in range(candidates.count):
                totals[starts[c] + p] = kept.totals[pick(candidates, p)]
        elif open_to_change[c]:
            rectangles[n_open] = Rectangle(members_of(clusters, c), candidates, &totals[starts[c]])
            n_open += 1
    sum_rectangles(team, source, rectangles, n_open)
    if team.status:
        return 0

    for c in range(k):
        if open_to_change[c]:
            candidates = candidates_of(source, clusters, c)
            best = best_candidate(candidates, totals[starts[c]:starts[c + 1]], medoids[c], barred)
            open_to_change[c] = best != medoids[c]
            n_changed += open_to_change[c]
            barred[medoids[c]] = not is_eligible(source, medoids[c])
            medoids[c], barred[best] = best, True
    release_since(team, mark)
    return n_changed
