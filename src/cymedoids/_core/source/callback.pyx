"""Distances from a caller's function, one pair at a time. It need not be symmetric."""

from cymedoids._core.checks cimport require
from cymedoids._core.runtime.team cimport stopped
from cymedoids._core.runtime.views cimport view_2d
from cymedoids._core.simd.table cimport largest_distance, pick
from cymedoids._core.source.lookalikes cimport diagonal_noise
from cymedoids._core.source.making cimport computed_source, rounding_noise

cdef enum:
    N_PROBES = 8
    CALLS_PER_POLL = 16


cdef bint refuse(Team* team, intp point, intp candidate, bint itself, double value) noexcept nogil:
    cdef const char* rule = "a distance must be a finite number from 0 to 1e280"
    if itself and value == value:
        rule = (
            "a row's distance to itself must be zero. If this is a similarity, return a "
            "dissimilarity such as 1 - similarity"
        )
    return require(
        team, False, "the metric function returned %g for rows %zd and %zd, but %s",
        value, point, candidate, rule,
    )


cdef inline double ask(const Callback* callback, intp point, intp candidate) noexcept nogil:
    if callback.symmetric and callback.same_points and point > candidate:
        point, candidate = candidate, point
    return callback.function(point, candidate, callback.user)


cdef inline bint checked_distance(
    Team* team, const Source* source, intp point, intp candidate, double* out
) noexcept nogil:
    cdef const Callback* callback = <const Callback*>source.context
    cdef double value = ask(callback, point, candidate)
    cdef bint itself = callback.same_points and point == candidate
    cdef double highest = callback.diagonal_noise if itself else largest_distance(False)
    if not -source.noise <= value <= highest:
        return refuse(team, point, candidate, itself, value)
    out[0] = 0 if itself or value < 0 else value
    return True


cdef void callback_tile(
    Worker* worker, const Source* source, Picks points, Picks candidates,
    void* out, intp out_stride,
) noexcept nogil:
    cdef double[:, ::1] tile = view_2d(<double*>out, points.count, out_stride)
    cdef intp r, c, point, candidate
    for r in range(points.count):
        for c in range(candidates.count):
            point, candidate = pick(points, r), pick(candidates, c)
            if source.flipped:
                point, candidate = candidate, point
            if c % CALLS_PER_POLL == 0 and stopped(worker):
                return
            if not checked_distance(worker.team, source, point, candidate, &tile[r, c]):
                return


cdef Source callback_source(
    Team* team, Callback* callback, double nanoseconds
) noexcept nogil:
    """A few pairs are asked for at once, to learn their scale and to catch a similarity."""
    cdef intp n = callback.n_points, m = callback.n_candidates, point, candidate
    cdef Source source = computed_source(
        callback_tile, <void*>callback, n, m, callback.same_points, nanoseconds
    )
    cdef double typical = 0, value
    source.checked, source.symmetric = True, callback.symmetric and callback.same_points
    for point in range(min(<intp>N_PROBES, n)):
        candidate = (point + 1 + point * m // N_PROBES) % m
        value = ask(callback, point, candidate)
        if value != value:
            refuse(team, point, candidate, False, value)
            return source
        typical = max(typical, value)
    source.noise = rounding_noise(typical, True)  # the function may work in float32
    callback.diagonal_noise = max(source.noise, diagonal_noise(typical))
    for point in range(min(<intp>N_PROBES, n)):
        if not callback.same_points or not checked_distance(team, &source, point, point, &value):
            break
    return source
