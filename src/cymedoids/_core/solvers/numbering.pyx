"""Numbering a search's clusters like the medoids that it was given, whatever its path was."""

from libc.stdint cimport int64_t

from cymedoids._core.assignment cimport find_nearest
from cymedoids._core.runtime.call cimport Call
from cymedoids._core.runtime.ordering cimport Ranked, sort_ranked
from cymedoids._core.runtime.team cimport allocate, memory_mark, release_since
from cymedoids._core.runtime.views cimport flag, new_doubles, new_flags, new_indices
from cymedoids._core.source.base cimport all_points, picks_of, transposed
from cymedoids._core.source.handle cimport Distances

cdef enum:
    # Given medoids that lose this often lay in one heap, and say nothing about the numbers.
    MOST_CLAIMS = 4
    VACANT = -1


cdef bint number_like(
    Team* team, const Source* source, const intp[::1] given, intp[::1] medoids
) noexcept nogil:
    """Put in place c the medoid that given[c] became. Returns whether the order changed.

    That is given[c] itself if it stayed, and otherwise the nearest one that no closer given medoid
    claims. A site is as near to a medoid as its cheapest point is.
    """
    cdef int64_t mark = memory_mark(team)
    cdef intp k = medoids.shape[0], n_given = given.shape[0]
    cdef intp[::1] ordered = new_indices(team, k), anchors = new_indices(team, k)
    cdef intp[::1] claimants = new_indices(team, k), points = new_indices(team, k)
    cdef intp[::1] left = new_indices(team, k), nearest = new_indices(team, k)
    cdef double[::1] distances = new_doubles(team, k)
    cdef Ranked* claims = <Ranked*>allocate(team, k, sizeof(Ranked))
    cdef flag[::1] unplaced = new_flags(team, source.n_candidates)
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
        find_nearest(team, &flipped, picks_of(given), all_points(source), anchors, distances)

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
            team, source, picks_of(points[:n_claims]), picks_of(left[:n_left]), nearest, distances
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
        number_like(&call.team, &distances.source, given, medoids)
