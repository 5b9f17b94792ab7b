"""A source says where d(point, candidate) comes from. Its subsets and transpose copy no data."""

from cymedoids._core.runtime.team cimport allocate
from cymedoids._core.runtime.views cimport item, new_indices, view
from cymedoids._core.simd.table cimport pick


cdef Picks resolve(const intp* ids, Picks picks, intp[::1] room) noexcept nogil:
    """The picks as ids of the underlying data: a span where they are consecutive."""
    cdef intp p
    cdef bint consecutive = picks.count > 0
    if ids == NULL and picks.listed == NULL:
        return picks
    for p in range(picks.count):
        room[p] = pick(picks, p) if ids == NULL else ids[pick(picks, p)]
        consecutive &= room[p] == room[0] + p
    return span(room[0], picks.count) if consecutive else picks_of(room[:picks.count])


cdef const item* gather(Team* team, const item[::1] values, Picks picks) noexcept nogil:
    """A copy of the picked values; of no values, as where a source has no weights, NULL."""
    if values.shape[0] == 0:
        return NULL
    cdef item[::1] picked = view(<item*>allocate(team, picks.count, sizeof(item)), picks.count)
    cdef intp p
    for p in range(picked.shape[0]):
        picked[p] = values[pick(picks, p)]
    return address(picked)


cdef const intp* list_ids(Team* team, const intp* ids, Picks picks) noexcept nogil:
    cdef intp[::1] picked = new_indices(team, picks.count)
    cdef intp p
    for p in range(picked.shape[0]):
        picked[p] = pick(picks, p) if ids == NULL else ids[pick(picks, p)]
    return address(picked)


cdef Source subset(
    Team* team, const Source* source, Picks points, Picks candidates
) noexcept nogil:
    """Some points, with their weights, and some candidates. Its memory belongs to the team.

    It has `same_points` only if both picks are the same list.
    """
    cdef Source result = source[0]
    result.n_points, result.n_candidates = points.count, candidates.count
    if not (
        points.listed == candidates.listed
        and points.first == candidates.first
        and points.count == candidates.count
    ):
        result.same_points = result.symmetric = False
    if candidates.listed != NULL or candidates.count != source.n_candidates:
        result.candidate_ids = list_ids(team, source.candidate_ids, candidates)
        result.eligible = gather(team, view(source.eligible, source.n_candidates), candidates)
        result.opening_costs = gather(
            team, view(source.opening_costs, source.n_candidates), candidates
        )
    if points.listed != NULL or points.count != source.n_points:
        result.point_ids = list_ids(team, source.point_ids, points)
        result.weights = gather(team, view(source.weights, source.n_points), points)
    return result


cdef Source transposed(const Source* source) noexcept nogil:
    """The source whose rows are this one's columns. It has no weights."""
    cdef Source result = source[0]
    result.weights, result.eligible, result.opening_costs = NULL, NULL, NULL
    result.n_points, result.n_candidates = source.n_candidates, source.n_points
    result.point_ids, result.candidate_ids = source.candidate_ids, source.point_ids
    result.flipped = not source.flipped
    if source.kind == MATRIX:
        result.points.n_rows = source.points.n_columns
        result.points.n_columns = source.points.n_rows
        result.points.row_stride = source.points.column_stride
        result.points.column_stride = source.points.row_stride
    elif source.kind != CONDENSED:
        result.points, result.candidates = source.candidates, source.points
    return result


cdef intp count_eligible(const Source* source) noexcept nogil:
    cdef intp candidate, count = 0
    if source.eligible == NULL:
        return source.n_candidates
    for candidate in range(source.n_candidates):
        count += source.eligible[candidate] != 0
    return count
