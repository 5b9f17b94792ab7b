"""Finding out that a matrix is symmetric, so that its columns can be read as rows."""

from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcmp

from cymedoids._core.distance cimport Panel, Tile, close_panel, distance_at, open_panel
from cymedoids._core.runtime.platform cimport atomic_exchange, atomic_load, ceil_div, intp
from cymedoids._core.runtime.rng cimport random_below
from cymedoids._core.runtime.team cimport Worker, run
from cymedoids._core.simd.table cimport Picks, listing, part, real_size, span
from cymedoids._core.source.base cimport MATRIX, is_view, note_full_pass, reads_across, transposed
from cymedoids._core.tiles cimport fetch

cdef enum:
    SIDE = 256
    SYMMETRY_SAMPLE = 24


cdef struct Comparison:
    Source along  # its tiles point into the matrix, so one of each kind can be held at once
    Source across
    Panel everyone
    int64_t differs


cdef void compare_band(void* job, intp task, Worker* worker) noexcept nogil:
    cdef Comparison* each = <Comparison*>job
    cdef intp n = each.along.n_points, first = task * SIDE, count, r
    cdef Picks rows = part(span(0, n), first, SIDE)
    cdef Tile upper, lower
    while first < n and not atomic_load(&each.differs):
        count = min(<intp>SIDE, n - first)
        if not (
            fetch(worker, &each.across, rows, &each.everyone, first, count, &lower)
            and fetch(worker, &each.along, rows, &each.everyone, first, count, &upper)
        ):
            return
        for r in range(rows.count):
            if memcmp(upper.rows[r], lower.rows[r], count * real_size(each.along.single)):
                atomic_exchange(&each.differs, 1)
        first += count


cdef void find_symmetry(Team* team, Source* source) noexcept nogil:
    """Set `symmetric` for a whole, dense float matrix that is. It stops at the first difference."""
    cdef intp n = source.n_points
    cdef Comparison job
    job.along = transposed(source) if reads_across(source) else source[0]
    job.across, job.differs = transposed(&job.along), 0
    # A subset's two tiles would be copied into one buffer, and always seem equal.
    if source.symmetric or source.point_ids != NULL or not is_view(&job.along):
        return
    job.everyone = open_panel(team, source, span(0, n))
    run(team, compare_band, &job, ceil_div(n, SIDE), 2 * source.nanoseconds * n * n)
    if not job.differs and not team.status:
        job.along.weights, job.along.eligible = source.weights, source.eligible
        job.along.symmetric = True
        source[0] = job.along
        note_full_pass(team, source)


cdef Source guide_of(Team* team, const Source* source) noexcept nogil:
    """The source or, if it is a matrix that looks symmetric, its transpose.

    A column of a matrix stored by rows costs a cache miss for each value. Only a sample is
    compared, so the transpose, which is `flipped`, is good for guesses and never for answers. A
    matrix stored by columns gains nothing, but must guess alike to get the same result.
    """
    cdef intp sample[SYMMETRY_SAMPLE]
    cdef Source result = source[0]
    cdef uint64_t state = 0
    cdef double there, back
    cdef bint mirrored = True
    cdef intp r, c
    cdef Tile tile
    if not (source.kind == MATRIX and source.same_points and source.n_points >= 1024):
        return result
    for r in range(SYMMETRY_SAMPLE):
        sample[r] = random_below(&state, source.n_points)
    cdef Picks picks = listing(sample, SYMMETRY_SAMPLE)
    cdef Panel panel = open_panel(team, source, picks)
    if fetch(team.caller, source, picks, &panel, 0, picks.count, &tile):
        for r in range(picks.count):
            for c in range(r):
                there = distance_at(&tile, r, c)
                back = distance_at(&tile, c, r)
                mirrored &= there - back <= 1e-5 * there and back - there <= 1e-5 * back
        if mirrored:
            result = transposed(source)
            result.weights, result.eligible = source.weights, source.eligible
    close_panel(team, &panel)
    return result
