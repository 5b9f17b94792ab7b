"""For each candidate, the points of its cluster's neighbourhood that it might come to serve.

Those are the points to which it is nearer than their third medoid.
"""

from cython.view cimport indirect_contiguous as by_row
from libc.stdint cimport int32_t

from cymedoids._core.distance cimport Tile
from cymedoids._core.runtime.ordering cimport members_of
from cymedoids._core.runtime.platform cimport prefetch_near, real
from cymedoids._core.runtime.rng cimport random_fraction
from cymedoids._core.runtime.team cimport (
    SECOND_TASK_BUFFER,
    TASK_BUFFER,
    Worker,
    allocate,
    allocate_zeros,
    run,
    scratch,
)
from cymedoids._core.runtime.views cimport address, copy
from cymedoids._core.simd.dispatch cimport kernels
from cymedoids._core.simd.table cimport SELECT_SLACK, Picks, pick
from cymedoids._core.solvers.sample.neighbours cimport (
    THIRD,
    distance_of,
    fetch_ahead,
    index_of,
    link_to,
    nearest_of,
    neighbourhood,
)
from cymedoids._core.solvers.sample.nominate cimport MOST_NOMINEES
from cymedoids._core.source.base cimport is_eligible, picks_of, weight_of
from cymedoids._core.tiles cimport plan_scan, scan_in_task

cdef double JUST_BELOW = 1 - 1e-6  # copies of a medoid would fill the lists

cdef struct Loading:
    const Source* source
    const Neighbours* neighbours
    Groups nominees
    uint64_t seed
    List* lists  # MOST_NOMINEES places for each slot

cdef struct Block:
    const Neighbours* neighbours
    List* lists


cdef inline double cost_if_candidate(
    const Loading* loading, intp slot, uint64_t link
) noexcept nogil:
    cdef intp point = index_of(link)
    cdef bint is_member = index_of(nearest_of(loading.neighbours)[point, 0]) == slot
    return (
        (is_member & is_eligible(loading.source, point))
        * weight_of(loading.source, point) * distance_of(link)
    )


cdef intp add_by_cost(
    const Loading* loading, intp slot, intp[::1] candidates, intp count
) noexcept nogil:
    """Fill the free places with members drawn by their cost, and return the new count.

    The best candidates lie close together. These others let a medoid jump, and find small groups.
    """
    cdef const uint64_t[::1] points = neighbourhood(loading.neighbours, slot)
    cdef uint64_t seed = loading.seed + slot
    cdef double step = 0, left
    cdef bint is_new
    cdef intp p, c
    if count == candidates.shape[0]:
        return count
    for p in range(points.shape[0]):
        fetch_ahead(nearest_of(loading.neighbours), points, p)
        step += cost_if_candidate(loading, slot, points[p])
    step /= max(candidates.shape[0] - count, 1)
    left = step * random_fraction(&seed)
    for p in range(points.shape[0]):
        left -= cost_if_candidate(loading, slot, points[p])
        if left < 0 and count < candidates.shape[0]:
            is_new = True
            for c in range(count):
                is_new &= candidates[c] != index_of(points[p])
            candidates[count] = index_of(points[p])
            count += is_new
            left = max(left + step, 0.0)
    return count


cdef void collect_links(void* job, Tile* tile, const real[::by_row, ::1] distances) noexcept nogil:
    cdef Block* block = <Block*>job
    cdef const uint64_t[:, ::1] nearest = nearest_of(block.neighbours)
    cdef int32_t near[<int>MOST_NOMINEES + <int>SELECT_SLACK]
    cdef intp row, p, point
    cdef double radius
    cdef List* each
    for row in range(distances.shape[0]):
        prefetch_near(&nearest[pick(tile.points, row), 0])
    for row in range(distances.shape[0]):
        point = pick(tile.points, row)
        radius = JUST_BELOW * distance_of(nearest[point, <intp>THIRD])
        if radius == 0:
            continue
        for p in range(kernels.select(
            &distances[row, 0], real is float, distances.shape[1], radius, near
        )):
            each = &block.lists[near[p]]
            each.links[each.count] = link_to(point, distances[row, near[p]])
            each.count += 1


cdef void load_block(void* job, intp slot, Worker* worker) noexcept nogil:
    cdef const Loading* loading = <Loading*>job
    cdef const uint64_t[::1] links = neighbourhood(loading.neighbours, slot)
    cdef Picks nominees = members_of(loading.nominees, slot)
    cdef Block block = Block(loading.neighbours, loading.lists + slot * MOST_NOMINEES)
    cdef intp n_points = links.shape[0], total = 0, count, p
    cdef intp stride = n_points | 8  # no multiple of 16, so that the lists share no cache sets
    cdef intp chosen[MOST_NOMINEES]
    cdef intp[::1] candidates = view(&chosen[0], MOST_NOMINEES)
    cdef intp[::1] points = view(
        <intp*>scratch(worker, TASK_BUFFER, n_points * sizeof(intp)), n_points
    )
    cdef uint64_t* room = <uint64_t*>scratch(
        worker, SECOND_TASK_BUFFER, MOST_NOMINEES * stride * sizeof(uint64_t)
    )
    if worker.team.status:
        return
    copy(candidates, view(nominees.listed, nominees.count))
    count = add_by_cost(loading, slot, candidates, nominees.count)
    if count == 0:
        return
    for p in range(n_points):
        points[p] = index_of(links[p])
    for p in range(count):
        block.lists[p] = List(candidates[p], room + p * stride, 0)
    scan_in_task(worker, plan_scan(
        loading.source, picks_of(points), picks_of(candidates[:count]),
        collect_links[float], collect_links[double], &block,
    ))

    for p in range(count):
        total += block.lists[p].count
    cdef uint64_t[::1] kept = view(
        <uint64_t*>allocate(worker.team, total, sizeof(uint64_t)), total
    )
    if worker.team.status:
        return
    for p in range(count):
        copy(kept, links_of(block.lists[p]))
        block.lists[p].links = address(kept)
        kept = kept[block.lists[p].count:]


cdef Lists load_lists(
    Team* team, const Source* source, const Neighbours* neighbours, const intp[::1] medoids,
    Groups nominees, uint64_t seed,
) noexcept nogil:
    """The source's candidates are its points. The memory is the team's."""
    cdef intp k = neighbours.k, slot, p
    cdef Lists lists = Lists(
        <List*>allocate_zeros(team, k * (1 + MOST_NOMINEES), sizeof(List)), k, 0
    )
    cdef Loading loading = Loading(source, neighbours, nominees, seed, lists.of + k)
    cdef double pairs = <double>neighbours.starts[k] * MOST_NOMINEES
    cdef uint64_t[::1] links
    run(team, load_block, &loading, k, pairs * (1 + source.nanoseconds))
    if team.status:
        return lists
    for slot in range(k):
        links = neighbourhood(neighbours, slot)
        lists.of[slot] = List(medoids[slot], address(links), links.shape[0])
    for p in range(k * MOST_NOMINEES):
        lists.of[lists.count] = loading.lists[p]
        lists.n_links += lists.of[lists.count].count
        lists.count += lists.of[lists.count].count > 0
    return lists
