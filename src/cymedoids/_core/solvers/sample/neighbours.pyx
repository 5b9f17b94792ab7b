"""Each point's nearest few medoids, and each cluster's neighbourhood.

A neighbourhood is the points that have the cluster's medoid among their nearest few. They are
nearly all the points that could gain by a new medoid from that cluster.
"""

import numpy as np

from cython.view cimport indirect_contiguous as by_row
from libc.stdint cimport int32_t

from cymedoids._core.distance cimport Tile
from cymedoids._core.runtime.call cimport Call
from cymedoids._core.runtime.platform cimport real
from cymedoids._core.runtime.team cimport TASK_BUFFER, scratch
from cymedoids._core.runtime.views cimport address, new_counts
from cymedoids._core.simd.dispatch cimport kernels
from cymedoids._core.simd.table cimport SELECT_SLACK
from cymedoids._core.source.base cimport all_points, picks_of, weight_of
from cymedoids._core.source.handle cimport Distances
from cymedoids._core.tiles cimport plan_scan, scan_rows


# Beyond its third medoid, a point keeps those within so many times its cost. The members of farther
# clusters hardly ever serve it better. With few features, that leaves three or four.
cdef double REACH = 2


cdef void rank_medoids(void* job, Tile* tile, const real[::by_row, ::1] distances) noexcept nogil:
    cdef intp n_rows = distances.shape[0], k = distances.shape[1], half = k // 2, row, p, count
    cdef uint64_t[:, ::1] nearest = view_2d(
        <uint64_t*>job + tile.first_row * N_NEAREST, n_rows, N_NEAREST
    )
    cdef int32_t[::1] near = view(
        <int32_t*>scratch(tile.worker, TASK_BUFFER, (k + SELECT_SLACK) * sizeof(int32_t)), k
    )
    cdef uint64_t room[N_NEAREST]  # which the compiler keeps in registers
    cdef uint64_t[::1] ranked = view(&room[0], N_NEAREST)
    cdef double bound
    cdef uint64_t farthest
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
            insert_link(ranked, link_to(near[p], distances[row, near[p]]))
        farthest = max(ranked[<intp>THIRD], link_to(NO_INDEX, REACH * distance_of(ranked[0])))
        for p in range(N_NEAREST):
            nearest[row, p] = ranked[p] if ranked[p] <= farthest else no_link()


cdef void find_nearest_few(
    Team* team, const Source* source, const intp[::1] medoids, uint64_t[:, ::1] nearest
) noexcept nogil:
    scan_rows(team, plan_scan(
        source, all_points(source), picks_of(medoids), rank_medoids[float], rank_medoids[double],
        &nearest[0, 0],
    ))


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
        find_nearest_few(&call.team, &distances.source, medoids, nearest)
    return np.asarray(nearest)
