"""Forbidden pairs: infinity in a matrix, and the absent entries of sparse costs.

The solvers know only finite costs. For them a forbidden pair costs the source's ceiling, which is
more than any plan without one.
"""

from cython.view cimport indirect_contiguous as by_row
from libc.math cimport INFINITY, ceil
from libc.string cimport memcpy

from cymedoids._core.checks cimport require
from cymedoids._core.distance cimport Tile
from cymedoids._core.runtime.call cimport Call
from cymedoids._core.runtime.platform cimport intp, real
from cymedoids._core.runtime.team cimport BAD_INPUT, MESSAGE_SIZE, SUCCESS, set_time_limit
from cymedoids._core.runtime.views cimport address, new_zeros
from cymedoids._core.simd.table cimport largest_distance
from cymedoids._core.source.base cimport (
    CONDENSED,
    MATRIX,
    all_candidates,
    all_points,
    opening_cost,
    reads_across,
    set_ceiling,
    transposed,
    weight_of,
)
from cymedoids._core.source.handle cimport Distances, wrap_source
from cymedoids._core.source.matrix cimport check_distances
from cymedoids._core.tiles cimport plan_scan, scan_rows


cdef void note_highest(void* job, Tile* tile, const real[::by_row, ::1] costs) noexcept nogil:
    """`job` holds a number for each thread."""
    cdef double* highest = <double*>job + tile.worker.number
    cdef real most = <real>highest[0], infinite = <real>largest_distance(real is float)
    cdef intp row, column
    for row in range(costs.shape[0]):
        for column in range(costs.shape[1]):
            if costs[row, column] > most and costs[row, column] < infinite:
                most = costs[row, column]
    highest[0] = most


cdef bint admit_infinity(Team* team, Source* source) noexcept nogil:
    """`check_distances`, but infinity is valid. Returns whether there may be any."""
    if team.status:
        return False
    if source.highest_finite > 0:
        source.checked = True
        return True
    check_distances(team, source)
    if team.status != BAD_INPUT:
        return False
    team.status, team.message[0] = SUCCESS, 0
    cdef Source capped = transposed(source) if reads_across(source) else source[0]
    cdef double[::1] highest = new_zeros(team, team.n_threads)
    cdef intp thread
    set_ceiling(&capped, INFINITY)
    scan_rows(
        team,
        plan_scan(
            &capped, all_points(&capped), all_candidates(&capped),
            note_highest[float], note_highest[double], address(highest),
        ),
    )
    if team.status:
        return False
    for thread in range(team.n_threads):
        source.highest_finite = max(source.highest_finite, highest[thread])
    source.highest_finite, source.checked = source.highest_finite or 1, True
    return True


cdef bint failed_at_infinity(Team* team, Source* source) noexcept nogil:
    """Whether infinity is all that is wrong. Then it is admitted, and the failure is forgotten.

    Trying first and asking later spares an ordinary matrix a pass.
    """
    cdef char[MESSAGE_SIZE] message
    cdef bint is_stored = source.kind == MATRIX or source.kind == CONDENSED
    if team.status != BAD_INPUT or not (is_stored or source.highest_finite > 0):
        return False
    memcpy(message, team.message, MESSAGE_SIZE)
    team.status, team.message[0] = SUCCESS, 0
    set_time_limit(team, INFINITY)
    return admit_infinity(team, source) or require(team, False, "%s", message)


cdef void price_infinity(Source* source) noexcept nogil:
    """Set the ceiling so that one forbidden pair costs the lightest point more than any plan."""
    cdef double dearest_plan = 0, lightest = INFINITY
    cdef intp point, candidate
    for point in range(source.n_points):
        dearest_plan += weight_of(source, point) * source.highest_finite
        if weight_of(source, point) > 0:
            lightest = min(lightest, weight_of(source, point))
    for candidate in range(source.n_candidates):
        dearest_plan += opening_cost(source, candidate)
    set_ceiling(source, 2 * ceil(dearest_plan / lightest))  # whole costs stay whole


cdef bint require_served(Team* team, const Source* source, const double[::1] costs) noexcept nogil:
    """That no point of any weight has an infinite cost."""
    cdef intp point
    for point in range(costs.shape[0]):
        if costs[point] == INFINITY and weight_of(source, point) > 0:
            return require(team, False, "every medoid is forbidden for row %zd", point)
    return not team.status


def admitting_infinity(Call call, Distances distances):
    """The same distances, checked. Their tiles may hold infinity."""
    cdef Distances result = wrap_source(distances.source, [distances])
    with call, nogil:
        admit_infinity(&call.team, &result.source)
    return result
