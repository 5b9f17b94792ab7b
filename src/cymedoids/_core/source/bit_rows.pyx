"""Rows of zeros and ones, packed once for a search that reads them many times."""

from libc.string cimport memcpy

from cymedoids._core.distance cimport MAX_TILE_ROWS, encoded_points
from cymedoids._core.runtime.platform cimport ceil_div, intp
from cymedoids._core.runtime.team cimport Worker, run, try_allocate
from cymedoids._core.simd.table cimport BITS, UINT8, Array, Picks, part
from cymedoids._core.source.base cimport FEATURES, all_points

cdef intp LEAST_SHRINKING = 4  # so the copy is small beside the data
cdef double VALUE_NANOSECONDS = 0.1

cdef struct Packing:
    const Source* source
    char* words
    intp row_bytes


cdef void pack_band(void* job, intp task, Worker* worker) noexcept nogil:
    cdef Packing* packing = <Packing*>job
    cdef Picks rows = part(all_points(packing.source), task * MAX_TILE_ROWS, MAX_TILE_ROWS)
    cdef const void* encoded = encoded_points(worker, packing.source, rows)
    cdef intp size = packing.row_bytes
    if encoded != NULL:
        memcpy(packing.words + rows.first * size, encoded, rows.count * size)


cdef void keep_as_words(Team* team, Source* source) noexcept nogil:
    """Let a source of such rows read their encoded form, until the team closes."""
    cdef intp n = source.n_points, n_values = source.metric.n_features
    cdef Packing job = Packing(source, NULL, source.metric.width * sizeof(double))
    if not (
        source.kind == FEATURES and source.metric.encoding == BITS and source.same_points
        and source.point_ids == NULL and not source.metric.as_words
        and LEAST_SHRINKING * job.row_bytes <= n_values
    ):
        return
    job.words = <char*>try_allocate(team, n, job.row_bytes)
    if job.words == NULL:
        return
    run(team, pack_band, &job, ceil_div(n, MAX_TILE_ROWS), VALUE_NANOSECONDS * n * n_values)
    if not team.status:
        source.points = Array(job.words, UINT8, n, job.row_bytes, job.row_bytes, 1)
        source.candidates, source.metric.as_words = source.points, True
