"""Measuring a few candidates against all the points.

In data without clear groups, a candidate would also serve many points beyond its cluster's
neighbourhood. A list that lacks them favours the medoid that is there.
"""

from cython.view cimport indirect_contiguous as by_row
from libc.stdint cimport int32_t

from cymedoids._core.distance cimport Tile
from cymedoids._core.runtime.platform cimport real
from cymedoids._core.runtime.team cimport TASK_BUFFER, allocate, scratch
from cymedoids._core.runtime.views cimport address, new_indices, view, view_2d
from cymedoids._core.simd.dispatch cimport kernels
from cymedoids._core.simd.table cimport SELECT_SLACK, pick
from cymedoids._core.solvers.sample.lists cimport List, list_radius
from cymedoids._core.solvers.sample.neighbours cimport N_NEAREST, link_to
from cymedoids._core.source.base cimport all_points, picks_of, weight_of
from cymedoids._core.tiles cimport plan_scan, scan_columns

# After a bad start every list would hold most of the points. So a list has room for twice its
# links and an equal share of some spare ones, and only so many lists are completed.
cdef intp SPARE_LINKS_PER_POINT = 8
cdef intp MOST_LINKS_PER_POINT = 16  # before they are completed

cdef struct Completion:
    const Source* source
    const uint64_t* nearest
    List* lists  # by column. One that has outgrown its capacity only goes on counting
    const intp* capacities


cdef void note_links(void* context, Tile* tile, const real[::by_row, ::1] distances) noexcept nogil:
    cdef const Completion* job = <Completion*>context
    cdef const uint64_t[:, ::1] nearest = view_2d(job.nearest, job.source.n_points, N_NEAREST)
    cdef intp width = distances.shape[1], row, point, p
    cdef int32_t[::1] near = view(
        <int32_t*>scratch(tile.worker, TASK_BUFFER, (width + SELECT_SLACK) * sizeof(int32_t)), width
    )
    cdef const intp[::1] capacities = view(job.capacities + tile.first_column, width)
    cdef List* each
    if near.shape[0] == 0:
        return
    for row in range(distances.shape[0]):
        point = pick(tile.points, row)
        if weight_of(job.source, point) == 0:
            continue
        for p in range(kernels.select(
            &distances[row, 0], real is float, width, list_radius(nearest[point]), address(near)
        )):
            each = &job.lists[tile.first_column + near[p]]
            if each.count < capacities[near[p]]:
                each.links[each.count] = link_to(point, distances[row, near[p]])
            each.count += 1


cdef void complete_lists(
    Team* team, const Source* source, const uint64_t[:, ::1] nearest, Lists lists,
    const intp[::1] numbers,
) noexcept nogil:
    """A list that finds no room stays as it is. The memory is the team's."""
    cdef intp most = numbers.shape[0], count = 0, n_links = 0, total = 0, p
    cdef intp[::1] candidates = new_indices(team, most), capacities = new_indices(team, most)
    cdef List* whole = <List*>allocate(team, most, sizeof(List))
    if team.status:
        return
    while count < most and n_links < MOST_LINKS_PER_POINT * source.n_points:
        n_links += lists.of[numbers[count]].count
        count += 1
    for p in range(count):
        candidates[p] = lists.of[numbers[p]].candidate
        capacities[p] = (
            2 * lists.of[numbers[p]].count + SPARE_LINKS_PER_POINT * source.n_points // count
        )
        total += capacities[p]
    cdef uint64_t* room = <uint64_t*>allocate(team, total, sizeof(uint64_t))
    if team.status:
        return
    for p in range(count):
        whole[p] = List(candidates[p], room, 0)
        room += capacities[p]
    cdef Completion job = Completion(source, &nearest[0, 0], whole, address(capacities))
    scan_columns(team, plan_scan(
        source, all_points(source), picks_of(candidates[:count]),
        note_links[float], note_links[double], &job,
    ))
    for p in range(count):
        if whole[p].count <= capacities[p]:
            lists.of[numbers[p]] = whole[p]
