"""Totals inside clusters, corrected for the points that moved instead of summed again."""

from libc.math cimport fabs
from libc.stdint cimport int64_t
from libc.string cimport memcpy

from cymedoids._core.simd.table cimport listing
from cymedoids._core.runtime.ordering cimport group_by, members_of
from cymedoids._core.runtime.team cimport allocate, allocate_zeros, memory_mark, release_since
from cymedoids._core.sums cimport Rectangle, sum_rectangles

# A total whose churn is this many times its value is summed afresh, which keeps its rounding
# error well below the width of a tie.
cdef double MOST_CHURN = 500


cdef Ledger open_ledger(
    Team* team, const Ledger* inherited, const intp* labels, intp n_points, intp n_clusters
) noexcept nogil:
    """An empty ledger, or one in which the largest cluster takes over the totals of all points."""
    cdef intp* sizes = <intp*>allocate_zeros(team, n_clusters, sizeof(intp))
    cdef intp point, heir = -1
    cdef Ledger ledger
    if inherited != NULL:
        ledger = inherited[0]
    else:
        ledger.totals = <double*>allocate_zeros(team, 2 * n_points, sizeof(double))
        ledger.churn = ledger.totals + n_points
    ledger.labels = <intp*>allocate(team, n_points, sizeof(intp))
    if team.status:
        return ledger
    for point in range(n_points if inherited != NULL else 0):
        sizes[labels[point]] += 1
        if heir < 0 or sizes[labels[point]] > sizes[heir]:
            heir = labels[point]
    for point in range(n_points):
        ledger.labels[point] = heir
    return ledger


cdef Groups movers(
    Team* team, const intp* keys, const intp* other_keys, intp n_points, intp n_clusters
) noexcept nogil:
    """The points whose two keys differ, grouped by the first."""
    cdef intp* points = <intp*>allocate(team, 2 * n_points, sizeof(intp))
    cdef intp* their_keys = points + n_points
    cdef intp point, count = 0
    for point in range(n_points if not team.status else 0):
        if keys[point] != other_keys[point] and keys[point] >= 0:
            points[count], their_keys[count] = point, keys[point]
            count += 1
    cdef Groups groups = group_by(team, their_keys, count, n_clusters)
    for point in range(count if not team.status else 0):
        groups.members[point] = points[groups.members[point]]
    return groups


cdef void settle_ledger(
    Team* team, const Source* source, Ledger* ledger, const intp* labels, Groups clusters,
    intp n_clusters, const char* wanted,
) noexcept nogil:
    """Bring the wanted clusters up to date. One that changes unwanted must never be wanted."""
    cdef int64_t mark = memory_mark(team)
    cdef intp n = source.n_points, c, p, point, first, count = 0, n_stale = 0
    cdef Groups came = movers(team, labels, ledger.labels, n, n_clusters)
    cdef Groups left = movers(team, ledger.labels, labels, n, n_clusters)
    cdef Rectangle* rectangles = <Rectangle*>allocate(team, 2 * n_clusters, sizeof(Rectangle))
    cdef double* gains = <double*>allocate_zeros(team, 2 * n, sizeof(double))
    cdef double* losses = gains + n
    cdef intp* stale = <intp*>allocate(team, n, sizeof(intp))
    cdef char* corrected = <char*>allocate(team, n_clusters, 1)
    if team.status:
        return

    for c in range(n_clusters):
        first = clusters.starts[c]
        corrected[c] = wanted[c] and (
            2 * members_of(came, c).count + members_of(left, c).count
            < members_of(clusters, c).count
        )
        if corrected[c]:
            rectangles[count] = Rectangle(
                members_of(came, c), members_of(clusters, c), gains + first
            )
            rectangles[count + 1] = Rectangle(
                members_of(left, c), members_of(clusters, c), losses + first
            )
            count += 2
    sum_rectangles(team, source, rectangles, count)
    if team.status:
        return

    count = 0
    for c in range(n_clusters):
        if not wanted[c]:
            continue
        first = n_stale
        for p in range(clusters.starts[c], clusters.starts[c + 1]):
            point = clusters.members[p]
            if corrected[c] and ledger.labels[point] == c:
                ledger.churn[point] += fabs(ledger.totals[point]) + fabs(gains[p])
                ledger.totals[point] += gains[p] - losses[p]
                if ledger.churn[point] <= MOST_CHURN * ledger.totals[point]:
                    continue
            stale[n_stale] = point
            n_stale += 1
        rectangles[count] = Rectangle(
            members_of(clusters, c), listing(stale + first, n_stale - first), gains + first
        )
        count += 1
    sum_rectangles(team, source, rectangles, count)
    for p in range(n_stale):
        ledger.totals[stale[p]], ledger.churn[stale[p]] = gains[p], 0
    memcpy(ledger.labels, labels, n * sizeof(intp))
    release_since(team, mark)
