"""Each point's links to its nearest few medoids, in ascending order.

The last link is the point's horizon: no medoid without a link is nearer. Where a point knows fewer
medoids, links to nowhere at the horizon fill the places.
"""

import numpy as np

from cython.view cimport indirect_contiguous as by_row
from libc.stdint cimport int32_t, int64_t

from cymedoids._core.distance cimport Tile
from cymedoids._core.nearby cimport Nearby, Patch, has_patches, visit_patches
from cymedoids._core.runtime.call cimport Call
from cymedoids._core.runtime.platform cimport real
from cymedoids._core.runtime.team cimport (
    TASK_BUFFER,
    Worker,
    memory_mark,
    release,
    release_since,
    scratch,
)
from cymedoids._core.runtime.views cimport (
    address,
    new_doubles,
    new_flags,
    new_indices,
    view,
    view_2d,
)
from cymedoids._core.simd.dispatch cimport kernels
from cymedoids._core.simd.table cimport SELECT_SLACK, pick, span
from cymedoids._core.solvers.sample.neighbours cimport (
    N_NEAREST,
    NO_INDEX,
    REACH,
    THIRD,
    distance_of,
    index_of,
    insert_link,
    link_to,
    new_nearest,
    no_link,
)
from cymedoids._core.source.base cimport all_points, picks_of
from cymedoids._core.source.handle cimport Distances
from cymedoids._core.tiles cimport plan_scan, scan_in_task, scan_rows

cdef intp FEWEST_FOR_PATCHES = 160  # medoids
cdef double MOST_MOVED = 0.85  # of the medoids, for an update to be quicker than a new search
# Where medoids leave a region, its points run out of links, and those that are left cannot follow.
# So if this share of the points knows no sixth medoid, they look at all of them again.
cdef double MOST_DEPLETED = 0.3
cdef intp SIXTH = 5

cdef struct PatchRanking:
    const Source* source
    uint64_t* nearest


cdef void rank_medoids(void* job, Tile* tile, const real[::by_row, ::1] distances) noexcept nogil:
    cdef const Ranking* ranking = <Ranking*>job
    cdef intp n_rows = distances.shape[0], k = distances.shape[1], row, p, count
    cdef uint64_t[:, ::1] nearest = view_2d(ranking.nearest, ranking.n_points, N_NEAREST)
    cdef int32_t[::1] near = view(
        <int32_t*>scratch(tile.worker, TASK_BUFFER, (k + SELECT_SLACK) * sizeof(int32_t)), k
    )
    cdef uint64_t room[N_NEAREST]  # which the compiler keeps in registers
    cdef uint64_t[::1] ranked = view(&room[0], N_NEAREST)
    cdef double bound
    cdef intp point
    if near.shape[0] == 0:
        return
    for row in range(n_rows):
        bound = kernels.eighth_bound(&distances[row, 0], real is float, k)
        count = kernels.select(&distances[row, 0], real is float, k, bound, address(near))
        for p in range(N_NEAREST):
            ranked[p] = no_link()
        for p in range(count):
            insert_link(ranked, link_to(pick(ranking.slots, near[p]), distances[row, near[p]]))
        point = pick(tile.points, row)
        for p in range(N_NEAREST):
            nearest[point, p] = ranked[p]


cdef Scan plan_ranking(
    const Source* source, Picks points, Picks medoids, Ranking* ranking
) noexcept nogil:
    return plan_scan(source, points, medoids, rank_medoids[float], rank_medoids[double], ranking)


cdef void find_nearest_few(
    Team* team, const Source* source, Picks points, const intp[::1] medoids,
    uint64_t[:, ::1] nearest,
) noexcept nogil:
    cdef Picks slots = span(0, medoids.shape[0])
    cdef Ranking ranking = Ranking(nearest.shape[0], &nearest[0, 0], slots, NULL)
    scan_rows(team, plan_ranking(source, points, picks_of(medoids), &ranking))


cdef void rank_patch(void* job, Worker* worker, Patch patch) noexcept nogil:
    cdef const PatchRanking* patches = <PatchRanking*>job
    cdef Ranking ranking = Ranking(patches.source.n_points, patches.nearest, patch.slots, NULL)
    scan_in_task(worker, plan_ranking(patches.source, patch.points, patch.medoids, &ranking))


cdef uint64_t[:, ::1] link_sample(
    Team* team, const Source* sample, Picks rows, const intp[::1] medoids, const intp[::1] homes,
    const double[::1] costs,
) noexcept nogil:
    """For a sample of rows whose nearest medoids are known. The links have no horizon.

    Those beyond a point's reach may lead to other medoids than the nearest.
    """
    cdef uint64_t[:, ::1] nearest = new_nearest(team, rows.count)
    cdef intp[::1] own_homes = new_indices(team, rows.count)
    cdef double[::1] own_costs = new_doubles(team, rows.count)
    cdef Picks points = all_points(sample), all = picks_of(medoids)
    cdef intp p
    if team.status:
        return nearest
    cdef PatchRanking job = PatchRanking(sample, &nearest[0, 0])
    cdef Nearby nearby = Nearby(sample, points, all, all, REACH, True, rank_patch, &job)
    if has_patches(sample) and all.count >= FEWEST_FOR_PATCHES:
        for p in range(rows.count):
            own_homes[p], own_costs[p] = homes[pick(rows, p)], costs[pick(rows, p)]
        visit_patches(team, nearby, own_homes, own_costs)
    else:
        find_nearest_few(team, sample, points, medoids, nearest)
    release(team, address(own_homes))
    release(team, address(own_costs))
    return nearest


cdef void add_newcomers(void* job, Tile* tile, const real[::by_row, ::1] distances) noexcept nogil:
    cdef const Ranking* ranking = <Ranking*>job
    cdef intp n_new = distances.shape[1], row, p, count, point
    cdef uint64_t[:, ::1] nearest = view_2d(ranking.nearest, ranking.n_points, N_NEAREST)
    cdef int32_t[::1] near = view(
        <int32_t*>scratch(tile.worker, TASK_BUFFER, (n_new + SELECT_SLACK) * sizeof(int32_t)), n_new
    )
    cdef uint64_t horizon, link
    if near.shape[0] == 0:
        return
    for row in range(distances.shape[0]):
        point, count = pick(tile.points, row), 0
        horizon = nearest[point, N_NEAREST - 1] | NO_INDEX
        for p in range(N_NEAREST):
            link, nearest[point, p] = nearest[point, p], horizon
            if index_of(link) != NO_INDEX:
                link = horizon if ranking.has_moved[index_of(link)] else link
                nearest[point, count] = link
                count += link != horizon
        for p in range(kernels.select(
            &distances[row, 0], real is float, n_new, distance_of(horizon), address(near)
        )):
            insert_link(
                nearest[point], link_to(pick(ranking.slots, near[p]), distances[row, near[p]])
            )


cdef intp list_lacking(const uint64_t[:, ::1] nearest, intp rank, intp[::1] out) noexcept nogil:
    """The points that know no medoid of this rank. Returns their number."""
    cdef intp count = 0, point
    for point in range(nearest.shape[0]):
        out[count] = point
        count += index_of(nearest[point, rank]) == NO_INDEX
    return count


cdef void update_nearest_few(
    Team* team, const Source* source, const intp[::1] before, const intp[::1] medoids,
    uint64_t[:, ::1] nearest,
) noexcept nogil:
    """From the links to the medoids `before`. Every point still knows its nearest three."""
    cdef int64_t mark = memory_mark(team)
    cdef intp n = nearest.shape[0], k = medoids.shape[0], n_moved = 0, n_unsure, slot
    cdef intp[::1] slots = new_indices(team, k), newcomers = new_indices(team, k)
    cdef intp[::1] unsure = new_indices(team, n)
    cdef flag[::1] has_moved = new_flags(team, k)
    if team.status:
        return
    for slot in range(k):
        has_moved[slot] = medoids[slot] != before[slot]
        slots[n_moved], newcomers[n_moved] = slot, medoids[slot]
        n_moved += has_moved[slot]
    cdef Ranking ranking = Ranking(n, &nearest[0, 0], picks_of(slots[:n_moved]), address(has_moved))
    if n_moved > MOST_MOVED * k:
        find_nearest_few(team, source, all_points(source), medoids, nearest)
    elif n_moved > 0:
        scan_rows(team, plan_scan(
            source, all_points(source), picks_of(newcomers[:n_moved]),
            add_newcomers[float], add_newcomers[double], &ranking,
        ))
        n_unsure = list_lacking(nearest, min(SIXTH, k - 1), unsure)
        if n_unsure < MOST_DEPLETED * n:
            n_unsure = list_lacking(nearest, min(<intp>THIRD, k - 1), unsure)
        find_nearest_few(team, source, picks_of(unsure[:n_unsure]), medoids, nearest)
    release_since(team, mark)


def nearest_few(Call call, Distances distances):
    """`find_nearest_few`, where the candidates are the medoids."""
    cdef const intp[::1] medoids = np.arange(distances.n_candidates, dtype=np.intp)
    cdef uint64_t[:, ::1] nearest = np.empty((distances.n_points, N_NEAREST), np.uint64)
    with call, nogil:
        find_nearest_few(&call.team, &distances.source, span(0, nearest.shape[0]), medoids, nearest)
    return np.asarray(nearest)


def follow_medoids(
    Call call, Distances distances, const intp[::1] before, const intp[::1] medoids,
    uint64_t[:, ::1] nearest,
):
    """`update_nearest_few`."""
    with call, nogil:
        update_nearest_few(&call.team, &distances.source, before, medoids, nearest)
