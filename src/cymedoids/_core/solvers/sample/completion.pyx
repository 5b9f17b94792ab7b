"""Measuring a few candidates against all the points.

In data without clear groups, a candidate would also serve many points beyond its cluster's
neighbourhood. A list that lacks them favours the medoid that is there.
"""

from cython.view cimport indirect_contiguous as by_row
from libc.stdint cimport int32_t

from cymedoids._core.distance cimport Tile
from cymedoids._core.runtime.platform cimport ceil_div, real
from cymedoids._core.runtime.team cimport (
    SECOND_TASK_BUFFER,
    TASK_BUFFER,
    Worker,
    allocate,
    run,
    scratch,
)
from cymedoids._core.runtime.views cimport address, new_indices, view, view_2d
from cymedoids._core.simd.dispatch cimport kernels
from cymedoids._core.simd.table cimport SELECT_SLACK, Picks, part, pick, span
from cymedoids._core.solvers.sample.lists cimport List, list_radius
from cymedoids._core.solvers.sample.neighbours cimport N_NEAREST, link_to
from cymedoids._core.source.base cimport all_points, picks_of, weight_of
from cymedoids._core.tiles cimport plan_scan, scan_block, task_columns

cdef double PAIR_NANOSECONDS = 0.2  # beside the distance

cdef struct Completion:
    const Source* source
    const uint64_t* nearest
    Lists lists
    const intp* numbers  # of the lists, by column
    Picks candidates
    intp width           # of a task's strip of columns

# The links that a task has found, in its worker's second buffer.
cdef struct Strip:
    const Completion* job
    intp count

cdef struct Found:
    uint64_t link
    intp column


cdef void note_links(void* job, Tile* tile, const real[::by_row, ::1] distances) noexcept nogil:
    cdef Strip* strip = <Strip*>job
    cdef const uint64_t[:, ::1] nearest = view_2d(
        strip.job.nearest, strip.job.source.n_points, N_NEAREST
    )
    cdef intp n_rows = distances.shape[0], width = distances.shape[1], row, point, p
    cdef int32_t[::1] near = view(
        <int32_t*>scratch(tile.worker, TASK_BUFFER, (width + SELECT_SLACK) * sizeof(int32_t)), width
    )
    cdef Found* found = <Found*>scratch(
        tile.worker, SECOND_TASK_BUFFER, (strip.count + n_rows * width) * sizeof(Found)
    )
    if tile.worker.team.status:
        return
    for row in range(n_rows):
        point = pick(tile.points, row)
        if weight_of(strip.job.source, point) == 0:
            continue
        for p in range(kernels.select(
            &distances[row, 0], real is float, width, list_radius(nearest[point]), address(near)
        )):
            found[strip.count] = Found(
                link_to(point, distances[row, near[p]]), tile.first_column + near[p]
            )
            strip.count += 1


cdef void complete_strip(void* context, intp task, Worker* worker) noexcept nogil:
    cdef const Completion* job = <Completion*>context
    cdef const intp[::1] numbers = view(job.numbers, job.candidates.count)
    cdef Picks points = all_points(job.source)
    cdef Picks columns = part(span(0, job.candidates.count), task * job.width, job.width)
    cdef Strip strip = Strip(job, 0)
    cdef List* each
    cdef intp p
    scan_block(worker, plan_scan(
        job.source, points, job.candidates, note_links[float], note_links[double], &strip
    ), points, columns)
    cdef const Found* found = <Found*>scratch(worker, SECOND_TASK_BUFFER, 0)
    cdef uint64_t* room = <uint64_t*>allocate(worker.team, strip.count, sizeof(uint64_t))
    if worker.team.status:
        return
    for p in range(columns.count):
        job.lists.of[numbers[columns.first + p]].count = 0
    for p in range(strip.count):
        job.lists.of[numbers[found[p].column]].count += 1
    for p in range(columns.count):
        each = &job.lists.of[numbers[columns.first + p]]
        each.links, room, each.count = room, room + each.count, 0
    for p in range(strip.count):
        each = &job.lists.of[numbers[found[p].column]]
        each.links[each.count] = found[p].link
        each.count += 1


cdef void complete_lists(
    Team* team, const Source* source, const uint64_t[:, ::1] nearest, Lists lists,
    const intp[::1] numbers,
) noexcept nogil:
    """The memory is the team's."""
    cdef intp count = numbers.shape[0], p
    cdef intp[::1] candidates = new_indices(team, count)
    for p in range(candidates.shape[0]):
        candidates[p] = lists.of[numbers[p]].candidate
    cdef Completion job = Completion(
        source, &nearest[0, 0], lists, address(numbers), picks_of(candidates),
        task_columns(team, source, count),
    )
    run(
        team, complete_strip, &job, ceil_div(count, job.width),
        (source.nanoseconds + PAIR_NANOSECONDS) * count * source.n_points,
    )
