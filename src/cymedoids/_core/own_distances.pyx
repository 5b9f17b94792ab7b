"""Each point's distance to the medoid of its own cluster, at one distance a point."""

import numpy as np

from libc.stdint cimport int64_t

from cymedoids._core.distance cimport Panel, Tile, borrow_panel, distance_at
from cymedoids._core.runtime.call cimport Call
from cymedoids._core.runtime.ordering cimport Groups, group_by
from cymedoids._core.runtime.platform cimport ceil_div
from cymedoids._core.runtime.team cimport Worker, memory_mark, release_since, run
from cymedoids._core.runtime.views cimport address, view
from cymedoids._core.simd.table cimport COLUMN_STEP, span
from cymedoids._core.source.base cimport picks_of, transposed
from cymedoids._core.source.handle cimport Distances
from cymedoids._core.tiles cimport fetch

cdef enum:
    SHARE = 64  # the points of one task


cdef struct Job:
    Source flipped  # a row for each medoid, with lanes across its cluster's members
    intp n_points
    intp n_clusters
    const intp* by_cluster  # the points
    const intp* medoids
    const intp* labels
    double* out


cdef void measure_share(void* job, intp task, Worker* worker) noexcept nogil:
    cdef Job* each = <Job*>job
    cdef const intp[::1] points = view(each.by_cluster, each.n_points)
    cdef const intp[::1] labels = view(each.labels, each.n_points)
    cdef const intp[::1] medoids = view(each.medoids, each.n_clusters)
    cdef double[::1] out = view(each.out, each.n_points)
    cdef intp first = task * SHARE, end = min(first + SHARE, each.n_points), count, cluster, p
    cdef Panel members
    cdef Tile tile
    while first < end:
        cluster, count = labels[points[first]], 1
        while first + count < end and labels[points[first + count]] == cluster:
            count += 1
        members = borrow_panel(worker, &each.flipped, picks_of(points[first:first + count]))
        if not fetch(worker, &each.flipped, span(medoids[cluster], 1), &members, 0, count, &tile):
            return
        for p in range(count):
            out[points[first + p]] = max(distance_at(&tile, 0, p), 0.0)
        first += count


cdef void own_distances(
    Team* team, const Source* source, const intp[::1] medoids, const intp[::1] labels,
    double[::1] out,
) noexcept nogil:
    cdef int64_t mark = memory_mark(team)
    cdef intp n = source.n_points, k = medoids.shape[0], cluster
    cdef Groups clusters = group_by(team, labels, k)
    if team.status:
        return
    cdef Job job = Job(
        transposed(source), n, k, clusters.members, address(medoids), address(labels), address(out)
    )
    run(team, measure_share, &job, ceil_div(n, SHARE), n * COLUMN_STEP * (1 + source.nanoseconds))
    if source.same_points:  # a matrix's diagonal may hold rounding
        for cluster in range(k):
            out[medoids[cluster]] = 0
    release_since(team, mark)


def distances_to_own(
    Call call, Distances distances, const intp[::1] medoids, const intp[::1] labels
):
    result = np.empty(distances.source.n_points)
    cdef double[::1] out = result
    with call, nogil:
        own_distances(&call.team, &distances.source, medoids, labels, out)
    return result
