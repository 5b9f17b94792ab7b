"""Passes over all of a source's distances: to write them out, to keep them or to check them."""

import numpy as np

from libc.string cimport memcpy

from cymedoids._core.distance cimport MAX_TILE_ROWS, Panel, Tile, close_panel, open_panel
from cymedoids._core.runtime.call cimport Call
from cymedoids._core.runtime.platform cimport ceil_div, real
from cymedoids._core.runtime.team cimport Worker, run, stopped, try_allocate
from cymedoids._core.simd.dispatch cimport kernels
from cymedoids._core.simd.table cimport (
    COLUMN_STEP,
    FLOAT32,
    FLOAT64,
    WARPING,
    Array,
    Picks,
    part,
    real_size,
    span,
)
from cymedoids._core.source.base cimport (
    CONDENSED,
    FEATURES,
    MATRIX,
    note_full_pass,
    reads_across,
    transposed,
)
from cymedoids._core.source.handle cimport Distances, wrap_source
from cymedoids._core.source.making cimport matrix_source
from cymedoids._core.tiles cimport fetch, tile_columns, tile_rows

cdef double EXPENSIVE_NANOSECONDS = 1.0  # several times the cost of storing and reading a distance
cdef double FEW_PAIRS = 5e5              # these stay in the cache, which beats any kernel
cdef double LARGE_TILE_NANOSECONDS = 2.0
cdef intp ROW_CACHE_BYTES = 400_000  # for the features of a tile's points
cdef double MOST_BYTES_KEPT = 2.0 ** 31
cdef double SMALL_MATRIX_BYTES = 32 * 2.0 ** 20   # about what Python and NumPy take themselves
cdef double MOST_BYTES_UNASKED = 192 * 2.0 ** 20  # under twice what "sample" takes
cdef double DEAR_NANOSECONDS = 2.0  # on 6,000 rows, cheaper distances gained nothing from a matrix
cdef intp MEDOIDS_FOR_ONE_PASS = 64  # from about here the swap search uses neighbour lists


cdef struct Pass:
    const Source* source
    Panel panel
    intp height
    intp width
    bint mirror  # only the upper triangle is computed
    char* out    # NULL to check and discard
    intp out_stride


cdef void pass_over_rows(void* job, intp task, Worker* worker) noexcept nogil:
    cdef Pass* each = <Pass*>job
    cdef const Source* source = each.source
    cdef Picks rows = part(span(0, source.n_points), task * each.height, each.height)
    cdef intp first = rows.first // COLUMN_STEP * COLUMN_STEP if each.mirror else 0
    cdef intp size = real_size(source.single), count, r, skipped
    cdef Tile tile
    while first < source.n_candidates:
        count = min(each.width, source.n_candidates - first)
        if not fetch(worker, source, rows, &each.panel, first, count, &tile):
            return
        if each.out != NULL:
            skipped = max(0, rows.first - first) if each.mirror else 0
            for r in range(rows.count):
                memcpy(
                    each.out + ((rows.first + r) * each.out_stride + first + skipped) * size,
                    <const char*>tile.rows[r] + skipped * size, (count - skipped) * size,
                )
            skipped = max(0, rows.first + rows.count - first)
            # A few columns at a time, so that each line of the output is finished while cached.
            while each.mirror and skipped < count:
                if skipped % 256 == 0 and stopped(worker):  # each line may touch a fresh huge page
                    return
                kernels.copy_lines(
                    <const char**>tile.rows, rows.count, FLOAT32 if source.single else FLOAT64,
                    size, part(span(0, count), skipped, 64 // size), True, source.single,
                    each.out + ((first + skipped) * each.out_stride + rows.first) * size,
                    each.out_stride,
                )
                skipped += 64 // size
        first += count


cdef void shape_tiles(Pass* job, int n_threads) noexcept nogil:
    """A costly tile need not fit the cache. A large one pays less for preparing its two sides."""
    cdef const Source* source = job.source
    cdef intp row_bytes = max(source.metric.width * real_size(source.single), 1)
    cdef intp share = source.n_points // n_threads
    cdef intp balanced = max(share // 4, min(share // 2, 112))  # low tiles prepare too often
    cdef intp height = min(<intp>MAX_TILE_ROWS, ROW_CACHE_BYTES // row_bytes, balanced) // 16 * 16
    job.width = tile_columns(source)
    job.height = tile_rows(source, min(job.width, source.n_candidates))
    if source.nanoseconds > LARGE_TILE_NANOSECONDS and (
        source.nanoseconds * height * job.width < 4e6 and height > 0
    ):
        job.height = height
        job.width *= <intp>min(4e6 / (source.nanoseconds * height * job.width), 4)


cdef void fill_matrix(Team* team, Source* source, void* out, intp out_stride) noexcept nogil:
    """Write every distance, in the source's precision. `out_stride` counts elements."""
    cdef Pass job
    job.source, job.out, job.out_stride = source, <char*>out, out_stride
    job.panel = open_panel(team, source, span(0, source.n_candidates))
    shape_tiles(&job, team.n_threads)
    job.mirror = source.symmetric and (out == NULL or source.nanoseconds > EXPENSIVE_NANOSECONDS)
    run(
        team, pass_over_rows, &job, ceil_div(source.n_points, job.height),
        (source.nanoseconds + 0.1) * source.n_points * source.n_candidates,
    )
    close_panel(team, &job.panel)
    note_full_pass(team, source)


cdef bint fits_in_store(intp n_points, intp n_candidates, bint single) noexcept nogil:
    return <double>n_points * n_candidates * real_size(single) <= MOST_BYTES_KEPT


cdef bint worth_keeping(const Source* source) noexcept nogil:
    if source.kind == FEATURES and <double>source.n_points * source.n_candidates <= FEW_PAIRS:
        return True
    return source.nanoseconds >= EXPENSIVE_NANOSECONDS and fits_in_store(
        source.n_points, source.n_candidates, source.single
    )


cdef bint is_kept_unasked(const Source* source, intp k) noexcept nogil:
    """Whether a job that names no method may store this source for its search.

    For vectors, a large matrix would be most of the job's memory. It pays only if a distance is
    dear and the search makes several passes, as it does for few medoids.
    """
    cdef double size = <double>source.n_points * source.n_candidates * real_size(source.single)
    if source.kind != FEATURES or source.metric.kernel == WARPING or size <= SMALL_MATRIX_BYTES:
        return worth_keeping(source)
    return (
        size <= MOST_BYTES_UNASKED
        and source.nanoseconds >= DEAR_NANOSECONDS
        and k < MEDOIDS_FOR_ONE_PASS
    )


cdef double seconds_to_keep(const Source* source) noexcept nogil:
    """The nominal time that `keep_if_expensive` takes."""
    if not worth_keeping(source):
        return 0
    return 1e-9 * source.nanoseconds * source.n_points * source.n_candidates


cdef void keep_if_expensive(Team* team, Source* source) noexcept nogil:
    """Replace a costly source by its matrix, until the team closes, if that is at most 2 GiB."""
    if worth_keeping(source):
        keep_in(
            team, source,
            <char*>try_allocate(
                team, source.n_points * source.n_candidates, real_size(source.single)
            ),
        )


cdef void keep_in(Team* team, Source* source, char* values) noexcept nogil:
    """Replace a source by its matrix, written to `values`, unless that is NULL."""
    cdef intp size = real_size(source.single), n = source.n_points, m = source.n_candidates
    cdef Source kept
    if values == NULL:
        return
    fill_matrix(team, source, values, m)
    if team.status:
        return
    kept = matrix_source(
        team, Array(values, FLOAT32 if source.single else FLOAT64, n, m, m * size, size), False
    )
    kept.weights, kept.eligible, kept.checked = source.weights, source.eligible, True
    kept.same_points, kept.symmetric = source.same_points, source.symmetric
    source[0] = kept


cdef void check_distances(Team* team, Source* source) noexcept nogil:
    """Check the stored values that no pass has seen: a bad one is an error wherever it is."""
    cdef Source flipped = transposed(source)
    if source.checked or not (source.kind == MATRIX or source.kind == CONDENSED):
        return
    fill_matrix(team, &flipped if reads_across(source) else source, NULL, 0)
    note_full_pass(team, source)


def write_matrix(Call call, Distances distances, real[:, ::1] out):
    """Fill `out`, which has the shape and the precision of the distances."""
    cdef Source* source = &distances.source
    if (out.shape[0], out.shape[1], sizeof(real)) != (
        source.n_points, source.n_candidates, real_size(source.single)
    ):
        raise ValueError("out does not match the distances")
    with call, nogil:
        fill_matrix(&call.team, source, &out[0, 0], out.shape[1])


def stored_if_expensive(Call call, Distances distances):
    """`keep_if_expensive` for several calls: the matrix lives as long as the returned distances."""
    cdef Source source = distances.source
    cdef unsigned char[::1] values
    if not worth_keeping(&source):
        return distances
    try:
        values = np.empty(source.n_points * source.n_candidates * real_size(source.single), "u1")
    except MemoryError:
        return distances
    with call, nogil:
        keep_in(&call.team, &source, <char*>&values[0])
    stored = wrap_source(source, [distances, values])
    stored.weights = distances.weights
    return stored
