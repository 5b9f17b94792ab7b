"""Passes over all of a source's distances: to write them out, to keep them or to check them."""

import numpy as np

from cython.view cimport indirect_contiguous as by_row
from libc.string cimport memcpy

from cymedoids._core.distance cimport MAX_TILE_ROWS, Tile
from cymedoids._core.runtime.call cimport Call
from cymedoids._core.runtime.platform cimport real
from cymedoids._core.runtime.team cimport stopped, try_allocate
from cymedoids._core.simd.dispatch cimport kernels
from cymedoids._core.simd.table cimport FLOAT32, FLOAT64, SERIES, Array, part, real_size, span
from cymedoids._core.source.base cimport (
    CONDENSED,
    FEATURES,
    MATRIX,
    all_candidates,
    all_points,
    note_full_pass,
    reads_across,
    take_terms,
    transposed,
)
from cymedoids._core.source.handle cimport Distances, wrap_source
from cymedoids._core.source.making cimport matrix_source
from cymedoids._core.tiles cimport Scan, plan_scan, scan_rows, tile_columns

cdef double EXPENSIVE_NANOSECONDS = 1.0  # several times the cost of storing and reading a distance
cdef double FEW_PAIRS = 5e5              # these stay in the cache, which beats any kernel
cdef double MOST_BYTES_KEPT = 2.0 ** 31
cdef double SMALL_MATRIX_BYTES = 32 * 2.0 ** 20   # about what Python and NumPy take themselves
cdef double MOST_BYTES_UNASKED = 64 * 2.0 ** 20   # with those, about twice what "sample" takes
cdef double DEAR_NANOSECONDS = 2.0  # on 6,000 rows, cheaper distances gained nothing from a matrix
cdef intp MEDOIDS_FOR_ONE_PASS = 64  # from about here the swap search uses neighbour lists

# A costly tile need not fit the cache, and a large one pays less for preparing its two sides.
cdef double LARGE_TILE_NANOSECONDS = 4e6
cdef enum:
    ROW_CACHE_BYTES = 400_000  # for the features of a tile's points
    HIGH_TILE = 112            # rows: worth having even if the threads then share less evenly
    HEIGHT_STEP = 16
    MOST_WIDENING = 4
    LINE_BYTES = 64
    COLUMNS_PER_POLL = 256     # each may touch a fresh huge page

cdef struct Output:
    char* values    # NULL to check and discard
    intp stride     # in elements
    bint symmetric  # so only the upper triangle is computed


cdef void write_tile(void* job, Tile* tile, const real[::by_row, ::1] distances) noexcept nogil:
    cdef const Output* out = <Output*>job
    cdef real* values = <real*>out.values
    cdef intp top = tile.first_row, left = tile.first_column, r
    cdef intp height = distances.shape[0], width = distances.shape[1]
    cdef intp start = max(0, top - left) if out.symmetric else 0, line = LINE_BYTES // sizeof(real)
    if values == NULL:
        return
    for r in range(height):
        memcpy(
            values + (top + r) * out.stride + left + start, &distances[r, start],
            (width - start) * sizeof(real),
        )
    # A few columns at a time, so that each line of the lower triangle is finished while cached.
    start = max(0, top + height - left)
    while out.symmetric and start < width:
        if start % COLUMNS_PER_POLL == 0 and stopped(tile.worker):
            return
        kernels.copy_lines(
            <const char**>tile.rows, height, FLOAT32 if real is float else FLOAT64, sizeof(real),
            part(span(0, width), start, line), True, real is float,
            values + (left + start) * out.stride + top, out.stride,
        )
        start += line


cdef void enlarge_tiles(Scan* scan, int n_threads) noexcept nogil:
    cdef const Source* source = scan.source
    cdef intp cached = ROW_CACHE_BYTES // max(source.metric.width * real_size(source.single), 1)
    cdef intp share = source.n_points // n_threads
    cdef intp balanced = max(share // 4, min(share // 2, <intp>HIGH_TILE))  # 2 to 4 tasks a thread
    cdef intp height = min(<intp>MAX_TILE_ROWS, cached, balanced) // HEIGHT_STEP * HEIGHT_STEP
    cdef double nanoseconds = source.nanoseconds * height * scan.width
    if 0 < nanoseconds < LARGE_TILE_NANOSECONDS:
        scan.height = height
        scan.width *= <intp>min(LARGE_TILE_NANOSECONDS / nanoseconds, <double>MOST_WIDENING)


cdef void fill_matrix(Team* team, Source* source, void* out, intp out_stride) noexcept nogil:
    """Write every distance, in the source's precision. `out_stride` counts elements."""
    cdef bint expensive = source.nanoseconds > EXPENSIVE_NANOSECONDS
    cdef Output job = Output(
        <char*>out, out_stride, source.symmetric and (out == NULL or expensive)
    )
    cdef Scan scan = plan_scan(
        source, all_points(source), all_candidates(source),
        write_tile[float], write_tile[double], &job,
    )
    scan.width, scan.upper_triangle = tile_columns(source), job.symmetric
    if source.nanoseconds > DEAR_NANOSECONDS:
        enlarge_tiles(&scan, team.n_threads)
    scan_rows(team, scan)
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
    if source.kind != FEATURES or source.metric.encoding == SERIES or size <= SMALL_MATRIX_BYTES:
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
    take_terms(&kept, source)
    kept.checked = True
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
