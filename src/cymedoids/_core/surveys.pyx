"""Passes over all the rows that serve every k of `choose_k` at once.

The rows are the columns of the tiles, in strips of a fixed width, so that no result depends on the
threads.
"""

import numpy as np

from cython.view cimport indirect_contiguous as by_row
from libc.math cimport INFINITY

from cymedoids._core.distance cimport Tile
from cymedoids._core.runtime.call cimport Call
from cymedoids._core.runtime.platform cimport ceil_div, intp, real
from cymedoids._core.runtime.team cimport TASK_BUFFER, Worker, run, scratch
from cymedoids._core.runtime.views cimport fill, flag, view, view_2d
from cymedoids._core.simd.dispatch cimport kernels
from cymedoids._core.simd.table cimport Picks, part, real_size
from cymedoids._core.source.base cimport (
    Source,
    all_candidates,
    all_points,
    picks_of,
    transposed,
    weight_of,
)
from cymedoids._core.source.handle cimport Distances
from cymedoids._core.tiles cimport Scan, plan_scan, scan_columns, scan_in_task

cdef enum:
    STRIP = 256

cdef struct Winners:
    intp n_points, n_strips
    intp* candidates  # [strip, point]
    double* distances

cdef struct Losses:
    const Source* source
    Source flipped
    Picks medoids
    intp n_sets
    const flag* members  # [medoid, set]; a further last set has the medoids that all others share
    double* sums         # [strip, set]

cdef struct Strip:
    const Losses* job
    void* nearest  # [set, point], in the precision of the tiles


cdef void note_winners(void* job, Tile* tile, const real[::by_row, ::1] distances) noexcept nogil:
    cdef Winners* winners = <Winners*>job
    cdef intp strip = tile.first_column // STRIP, r, column
    cdef intp[:, ::1] candidates = view_2d(winners.candidates, winners.n_strips, winners.n_points)
    cdef double[:, ::1] least = view_2d(winners.distances, winners.n_strips, winners.n_points)
    for r in range(distances.shape[0]):
        column = kernels.first_smallest(&distances[r, 0], real is float, distances.shape[1])
        candidates[strip, tile.first_row + r] = tile.first_column + column
        least[strip, tile.first_row + r] = distances[r, column]


def nearest_in_strips(Call call, Distances distances):
    """For each strip of candidates and each point: the nearest candidate, and its distance."""
    cdef const Source* source = &distances.source
    cdef intp n_strips = ceil_div(source.n_candidates, STRIP)
    cdef intp[:, ::1] candidates = np.empty((n_strips, source.n_points), np.intp)
    cdef double[:, ::1] least = np.empty((n_strips, source.n_points))
    cdef Winners winners = Winners(source.n_points, n_strips, &candidates[0, 0], &least[0, 0])
    cdef Scan scan = plan_scan(
        source, all_points(source), all_candidates(source),
        note_winners[float], note_winners[double], &winners,
    )
    scan.width = STRIP
    with call, nogil:
        scan_columns(&call.team, scan)
    return candidates.base, least.base


cdef inline void lower(real[::1] nearest, const real[::1] distances) noexcept nogil:
    cdef intp p
    for p in range(distances.shape[0]):
        nearest[p] = min(nearest[p], distances[p])


cdef void lower_sets(void* job, Tile* tile, const real[::by_row, ::1] distances) noexcept nogil:
    cdef Strip* strip = <Strip*>job
    cdef intp n_rows = strip.job.n_sets + 1, r, s
    cdef real[:, ::1] nearest = view_2d(<real*>strip.nearest, n_rows, STRIP)
    cdef const flag[:, ::1] members = view_2d(strip.job.members, strip.job.medoids.count, n_rows)
    for r in range(distances.shape[0]):
        for s in range(n_rows):
            if members[tile.first_row + r, s]:
                lower(nearest[s], view(&distances[r, 0], distances.shape[1]))


cdef void add_up_strip(Worker* worker, const Losses* job, intp task, real* room) noexcept nogil:
    cdef Picks points = part(all_points(job.source), task * STRIP, STRIP)
    cdef real[:, ::1] nearest = view_2d(room, job.n_sets + 1, STRIP)
    cdef double[::1] sums = view(job.sums + task * job.n_sets, job.n_sets)
    cdef Strip strip = Strip(job, room)
    cdef intp s, p
    for s in range(job.n_sets + 1):
        fill(nearest[s], INFINITY)
    scan_in_task(worker, plan_scan(
        &job.flipped, job.medoids, points, lower_sets[float], lower_sets[double], &strip
    ))
    for s in range(job.n_sets):
        lower(nearest[s], nearest[job.n_sets])
    for p in range(points.count):
        for s in range(job.n_sets):
            sums[s] += weight_of(job.source, points.first + p) * nearest[s, p]


cdef void survey_strip(void* job, intp task, Worker* worker) noexcept nogil:
    cdef Losses* losses = <Losses*>job
    cdef bint single = losses.source.single
    cdef void* room = scratch(worker, TASK_BUFFER, (losses.n_sets + 1) * STRIP * real_size(single))
    if room == NULL:
        return
    if single:
        add_up_strip(worker, losses, task, <float*>room)
    else:
        add_up_strip(worker, losses, task, <double*>room)


def losses_of(Call call, Distances distances, list sets):
    """The loss of each set of medoids. A medoid is measured once, however many sets have it."""
    cdef const Source* source = &distances.source
    union, counts = np.unique(np.concatenate(sets), return_counts=True)
    is_shared = counts == len(sets)
    cdef const intp[::1] medoids = union
    cdef const flag[:, ::1] members = np.column_stack(
        [np.isin(union, each) & ~is_shared for each in sets] + [is_shared]
    ).view(np.uint8)
    cdef double[:, ::1] sums = np.zeros((ceil_div(source.n_points, STRIP), len(sets)))
    cdef Losses job = Losses(
        source, transposed(source), picks_of(medoids), len(sets), &members[0, 0], &sums[0, 0]
    )
    cdef double nanoseconds = (source.nanoseconds + 0.5) * source.n_points * medoids.shape[0]
    with call, nogil:
        run(&call.team, survey_strip, &job, sums.shape[0], nanoseconds)
    return sums.base.sum(axis=0)
