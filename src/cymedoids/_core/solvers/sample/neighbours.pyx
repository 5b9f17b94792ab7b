"""Each point's nearest few medoids, and each cluster's neighbourhood.

A neighbourhood is the points that have the cluster's medoid among their nearest few. They are
nearly all the points that could gain by a new medoid from that cluster.
"""

import numpy as np

from cython.view cimport indirect_contiguous as by_row
from libc.stdint cimport int32_t, int64_t

from cymedoids._core.distance cimport Panel, Tile, open_panel
from cymedoids._core.runtime.call cimport Call
from cymedoids._core.runtime.ordering cimport Groups, Ranked, group_by, members_of
from cymedoids._core.runtime.platform cimport ceil_div, real
from cymedoids._core.runtime.team cimport (
    TASK_BUFFER,
    Worker,
    memory_mark,
    release,
    release_since,
    run,
    scratch,
)
from cymedoids._core.runtime.views cimport address, new_counts, new_indices
from cymedoids._core.simd.dispatch cimport kernels
from cymedoids._core.simd.table cimport SELECT_SLACK, part, pick, span
from cymedoids._core.solvers.sample.ranking cimport put_in_place
from cymedoids._core.source.base cimport all_points, picks_of, weight_of
from cymedoids._core.source.handle cimport Distances
from cymedoids._core.tiles cimport Scan, plan_scan, scan_in_task, scan_rows


# Beyond its third medoid, a point keeps those within so many times its cost. The members of farther
# clusters hardly ever serve it better. With few features, that leaves three or four.
cdef double REACH = 2

cdef enum:
    NEARBY_MEDOIDS = 512
    STRIDE = 16           # between the medoids that show how far those reach
    CLUSTERS_AT_ONCE = 8  # a tile of fewer rows costs as much

cdef struct Ranking:
    intp n_points
    uint64_t* nearest
    Picks slots  # of a tile's columns

cdef struct Update:
    const Source* source
    Picks medoids
    Panel panel  # of the medoids
    Groups clusters
    uint64_t* nearest

# For some medoids, the slots of those near each: a row of k places, and how many are taken.
cdef struct Vicinities:
    int32_t* slots
    intp counts[<int>CLUSTERS_AT_ONCE]
    Ranked* ranking  # room for k / STRIDE


cdef void rank_medoids(void* job, Tile* tile, const real[::by_row, ::1] distances) noexcept nogil:
    cdef const Ranking* ranking = <Ranking*>job
    cdef intp n_rows = distances.shape[0], k = distances.shape[1], half = k // 2, row, p, count
    cdef uint64_t[:, ::1] nearest = view_2d(ranking.nearest, ranking.n_points, N_NEAREST)
    cdef int32_t[::1] near = view(
        <int32_t*>scratch(tile.worker, TASK_BUFFER, (k + SELECT_SLACK) * sizeof(int32_t)), k
    )
    cdef uint64_t room[N_NEAREST]  # which the compiler keeps in registers
    cdef uint64_t[::1] ranked = view(&room[0], N_NEAREST)
    cdef double bound
    cdef uint64_t farthest
    cdef intp point
    if near.shape[0] == 0:
        return
    for row in range(n_rows):
        bound = max(  # each half has four within it
            kernels.fourth_bound(&distances[row, 0], real is float, half),
            kernels.fourth_bound(&distances[row, half], real is float, k - half),
        )
        count = kernels.select(&distances[row, 0], real is float, k, bound, address(near))
        for p in range(N_NEAREST):
            ranked[p] = no_link()
        for p in range(count):
            insert_link(ranked, link_to(pick(ranking.slots, near[p]), distances[row, near[p]]))
        point = pick(tile.points, row)
        farthest = max(ranked[<intp>THIRD], link_to(NO_INDEX, REACH * distance_of(ranked[0])))
        for p in range(N_NEAREST):
            nearest[point, p] = ranked[p] if ranked[p] <= farthest else no_link()


cdef void find_nearest_few(
    Team* team, const Source* source, Picks points, const intp[::1] medoids,
    uint64_t[:, ::1] nearest,
) noexcept nogil:
    cdef Ranking ranking = Ranking(nearest.shape[0], &nearest[0, 0], span(0, medoids.shape[0]))
    scan_rows(team, plan_scan(
        source, points, picks_of(medoids), rank_medoids[float], rank_medoids[double], &ranking
    ))


cdef void find_vicinities(
    void* job, Tile* tile, const real[::by_row, ::1] distances
) noexcept nogil:
    cdef Vicinities* found = <Vicinities*>job
    cdef intp k = distances.shape[1], row, place, p
    for row in range(distances.shape[0]):
        for p in range(k // STRIDE):
            found.ranking[p] = Ranked(distances[row, p * STRIDE], p)
        put_in_place(found.ranking, k // STRIDE, NEARBY_MEDOIDS // STRIDE)
        place = tile.first_row + row
        found.counts[place] = kernels.select(
            &distances[row, 0], real is float, k, found.ranking[NEARBY_MEDOIDS // STRIDE].key,
            found.slots + place * (k + SELECT_SLACK),
        )


cdef void update_clusters(void* job, intp task, Worker* worker) noexcept nogil:
    cdef const Update* update = <Update*>job
    cdef Team* team = worker.team
    cdef intp k = update.medoids.count, first = task * CLUSTERS_AT_ONCE, c, p, count
    cdef Picks anchors = part(update.medoids, first, CLUSTERS_AT_ONCE)
    cdef intp[::1] slots = new_indices(team, k), medoids = new_indices(team, k)
    cdef Ranking ranking = Ranking(update.source.n_points, update.nearest, span(0, 0))
    cdef Vicinities found
    found.slots = <int32_t*>allocate(team, anchors.count * (k + SELECT_SLACK), sizeof(int32_t))
    found.ranking = <Ranked*>allocate(team, k // STRIDE, sizeof(Ranked))
    cdef Scan scan = plan_scan(
        update.source, anchors, update.medoids, find_vicinities[float], find_vicinities[double],
        &found,
    )
    scan.panel = &update.panel
    scan_in_task(worker, scan)
    for c in range(anchors.count):
        if team.status:
            return
        count = found.counts[c]
        for p in range(count):
            slots[p] = found.slots[c * (k + SELECT_SLACK) + p]
            medoids[p] = pick(update.medoids, slots[p])
        ranking.slots = picks_of(slots[:count])
        scan_in_task(worker, plan_scan(
            update.source, members_of(update.clusters, first + c), picks_of(medoids[:count]),
            rank_medoids[float], rank_medoids[double], &ranking,
        ))
    release(team, address(slots))
    release(team, address(medoids))
    release(team, found.slots)
    release(team, found.ranking)


cdef void update_nearest_few(
    Team* team, const Source* source, const intp[::1] medoids, uint64_t[:, ::1] nearest
) noexcept nogil:
    """After exchanges. Among many medoids, a point looks only at those near the one that it has.

    It may miss a better one, but its cost never rises. The source's candidates are its points.
    """
    cdef int64_t mark = memory_mark(team)
    cdef intp n = nearest.shape[0], k = medoids.shape[0], point
    if k < 3 * NEARBY_MEDOIDS:  # a scattered pair costs nearly three times as much
        find_nearest_few(team, source, all_points(source), medoids, nearest)
        return
    cdef intp[::1] homes = new_indices(team, n)
    for point in range(homes.shape[0]):
        homes[point] = index_of(nearest[point, 0])
    cdef Update update = Update(
        source, picks_of(medoids), open_panel(team, source, picks_of(medoids)),
        group_by(team, homes, k), &nearest[0, 0],
    )
    run(
        team, update_clusters, &update, ceil_div(k, CLUSTERS_AT_ONCE),
        (<double>k * k + n * NEARBY_MEDOIDS) * source.nanoseconds,
    )
    release_since(team, mark)


cdef Neighbours link_back(
    Team* team, const Source* source, const uint64_t[:, ::1] nearest, intp k
) noexcept nogil:
    """A counting sort of the links by their medoid."""
    cdef intp n = nearest.shape[0], n_ranks = min(k, <intp>N_NEAREST), point, rank, slot
    cdef intp[::1] starts = new_counts(team, k + 3)
    cdef uint64_t[::1] links = view(
        <uint64_t*>allocate(team, n * n_ranks, sizeof(uint64_t)), n * n_ranks
    )
    if team.status:
        return Neighbours(0, 0, NULL, NULL, NULL)
    for point in range(n):
        if weight_of(source, point) > 0:
            for rank in range(n_ranks):
                starts[min(index_of(nearest[point, rank]), k) + 2] += 1
    for slot in range(k):
        starts[slot + 2] += starts[slot + 1]
    for point in range(n):
        if weight_of(source, point) > 0:
            for rank in range(n_ranks):
                slot = index_of(nearest[point, rank])
                if slot == NO_INDEX:
                    break
                links[starts[slot + 1]] = link_to(point, distance_of(nearest[point, rank]))
                starts[slot + 1] += 1
    return Neighbours(n, k, <uint64_t*>&nearest[0, 0], address(links), address(starts))


def nearest_few(Call call, Distances distances):
    """`find_nearest_few`, where the candidates are the medoids."""
    cdef const intp[::1] medoids = np.arange(distances.n_candidates, dtype=np.intp)
    cdef uint64_t[:, ::1] nearest = np.empty((distances.n_points, N_NEAREST), np.uint64)
    with call, nogil:
        find_nearest_few(&call.team, &distances.source, span(0, nearest.shape[0]), medoids, nearest)
    return np.asarray(nearest)
