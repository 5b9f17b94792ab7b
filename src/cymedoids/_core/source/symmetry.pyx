"""Finding out that a matrix is symmetric, so that its columns can be read as rows."""

from cython.view cimport indirect_contiguous as by_row
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcmp

from cymedoids._core.distance cimport Panel, Tile, close_panel, distance_at, open_panel, row_of
from cymedoids._core.runtime.platform cimport atomic_exchange, atomic_load, intp, real
from cymedoids._core.runtime.rng cimport random_below
from cymedoids._core.simd.table cimport Picks, listing
from cymedoids._core.source.base cimport (
    MATRIX,
    all_points,
    is_view,
    note_full_pass,
    reads_across,
    take_terms,
    transposed,
)
from cymedoids._core.tiles cimport Scan, fetch, plan_scan, scan_rows

cdef enum:
    SIDE = 256               # of the tiles that are compared
    SYMMETRY_SAMPLE = 24
    FEWEST_MIRRORED = 1024   # points. A smaller matrix stays in the cache

cdef double ALIKE = 1e-5  # relative; float32 arithmetic leaves such differences

cdef struct Comparison:
    Source along  # the matrix, in the order of its memory
    int64_t differs


cdef void compare_tile(void* job, Tile* tile, const real[::by_row, ::1] across) noexcept nogil:
    cdef Comparison* each = <Comparison*>job
    cdef const real* along
    cdef intp r
    for r in range(across.shape[0]):
        along = <const real*>row_of(&each.along.points, tile.first_row + r) + tile.first_column
        if memcmp(along, &across[r, 0], across.shape[1] * sizeof(real)):
            atomic_exchange(&each.differs, 1)
    tile.last = atomic_load(&each.differs)


cdef void find_symmetry(Team* team, Source* source) noexcept nogil:
    """Set `symmetric` for a whole, dense float matrix that is. It stops at the first difference."""
    cdef Comparison job
    job.along, job.differs = transposed(source) if reads_across(source) else source[0], 0
    cdef Source across = transposed(&job.along)
    if source.symmetric or source.point_ids != NULL or not is_view(&job.along):
        return
    cdef Picks points = all_points(source)
    cdef Scan scan = plan_scan(
        &across, points, points, compare_tile[float], compare_tile[double], &job
    )
    scan.height, scan.width, scan.upper_triangle = SIDE, SIDE, True
    scan_rows(team, scan)
    if not job.differs and not team.status:
        take_terms(&job.along, source)
        job.along.symmetric = True
        source[0] = job.along
        note_full_pass(team, source)


cdef Source mirror_of(Team* team, const Source* source) noexcept nogil:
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
    if not (source.kind == MATRIX and source.same_points and source.n_points >= FEWEST_MIRRORED):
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
                mirrored &= there - back <= ALIKE * there and back - there <= ALIKE * back
        if mirrored:
            result = transposed(source)
            take_terms(&result, source)
    close_panel(team, &panel)
    return result
