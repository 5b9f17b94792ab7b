"""Numbering a search's clusters like the medoids that it was given, whatever its path was."""

from libc.stdint cimport int64_t

from cymedoids._core.assignment cimport find_nearest
from cymedoids._core.runtime.call cimport Call
from cymedoids._core.runtime.ordering cimport Ranked, sort_ranked
from cymedoids._core.runtime.team cimport allocate, allocate_zeros, memory_mark, release_since
from cymedoids._core.runtime.views cimport view
from cymedoids._core.simd.table cimport listing, span
from cymedoids._core.source.base cimport transposed
from cymedoids._core.source.handle cimport Distances

cdef enum:
    # Given medoids that lose this often lay in one heap, and say nothing about the numbers.
    MOST_CLAIMS = 4
    VACANT = -1


cdef bint number_like(
    Team* team, const Source* source, const intp* given, intp n_given, intp* medoids, intp k
) noexcept nogil:
    """Put in place c the medoid that given[c] became. Returns whether the order changed.

    That is given[c] itself if it stayed, and otherwise the nearest one that no closer given medoid
    claims. A site is as near to a medoid as its cheapest point is.
    """
    cdef int64_t mark = memory_mark(team)
    cdef intp* ordered = <intp*>allocate(team, k, sizeof(intp))
    cdef intp* anchors = <intp*>allocate(team, k, sizeof(intp))
    cdef intp* claimants = <intp*>allocate(team, k, sizeof(intp))
    cdef intp* points = <intp*>allocate(team, k, sizeof(intp))
    cdef intp* left = <intp*>allocate(team, k, sizeof(intp))
    cdef intp* nearest = <intp*>allocate(team, k, sizeof(intp))
    cdef double* distances = <double*>allocate(team, k, sizeof(double))
    cdef Ranked* claims = <Ranked*>allocate(team, k, sizeof(Ranked))
    cdef char* unplaced = <char*>allocate_zeros(team, source.n_candidates, 1)
    cdef Source flipped = transposed(source)
    cdef intp c, p, n_claims, n_left, _
    cdef bint changed = False
    if team.status:
        return False
    for c in range(k):
        unplaced[medoids[c]], ordered[c] = True, VACANT
    for c in range(n_given):
        anchors[c] = given[c]
        if unplaced[given[c]]:
            ordered[c], unplaced[given[c]] = given[c], False
    if not source.same_points:
        find_nearest(
            team, &flipped, listing(given, n_given), span(0, source.n_points),
            view(anchors, n_given), view(distances, n_given),
        )

    for _ in range(MOST_CLAIMS):
        n_claims = n_left = 0
        for c in range(k):
            if c < n_given and ordered[c] == VACANT:
                claimants[n_claims], points[n_claims] = c, anchors[c]
                n_claims += 1
            left[n_left] = medoids[c]
            n_left += unplaced[medoids[c]]
        if n_claims == 0:
            break
        find_nearest(
            team, source, listing(points, n_claims), listing(left, n_left), view(nearest, n_claims),
            view(distances, n_claims),
        )
        if team.status:
            return False
        for p in range(n_claims):
            claims[p] = Ranked(distances[p], p)
        sort_ranked(claims, n_claims)
        for c in range(n_claims):
            p = claims[c].index
            if unplaced[left[nearest[p]]]:
                ordered[claimants[p]], unplaced[left[nearest[p]]] = left[nearest[p]], False

    p = 0
    for c in range(k):
        while ordered[c] == VACANT:
            if unplaced[medoids[p]]:
                ordered[c] = medoids[p]
            p += 1
    for c in range(k):
        changed |= medoids[c] != ordered[c]
        medoids[c] = ordered[c]
    release_since(team, mark)
    return changed


def renumber(Call call, Distances distances, const intp[::1] given, intp[::1] medoids):
    """`number_like`, for at least one given medoid."""
    with call, nogil:
        number_like(
            &call.team, &distances.source, &given[0], given.shape[0], &medoids[0], medoids.shape[0]
        )
