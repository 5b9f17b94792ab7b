"""For each candidate, the points of its cluster's neighbourhood that it might come to serve.

Those are the points to which it is nearer than their third medoid.
"""

from cython.view cimport indirect_contiguous as by_row
from libc.stdint cimport int32_t

from cymedoids._core.distance cimport Tile
from cymedoids._core.runtime.ordering cimport members_of
from cymedoids._core.runtime.platform cimport prefetch_near, real
from cymedoids._core.runtime.rng cimport random_bits, random_fraction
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
from cymedoids._core.simd.table cimport SELECT_SLACK, Picks, pick, span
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
cdef double DRAWS_PER_MEDOID = 2   # that a cluster could claim by its share of the loss
cdef double LINKS_PER_POINT = 8    # of its neighbourhood, that those draws may add

# Up to MOST_NOMINEES candidates from one cluster, against its neighbourhood.
cdef struct Block:
    const Neighbours* neighbours
    intp slot
    Picks nominees  # members that are drawn by their cost take the other places
    uint64_t seed
    List* lists
    double cost     # of the cluster's eligible members

cdef struct Loading:
    const Source* source
    const Neighbours* neighbours
    Block* blocks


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
    const Loading* loading, Block* block, intp[::1] candidates, intp count
) noexcept nogil:
    """Fill the free places with members drawn by their cost, and return the new count.

    The best candidates lie close together. These others let a medoid jump, and find small groups.
    """
    cdef const uint64_t[::1] points = neighbourhood(loading.neighbours, block.slot)
    cdef bint is_new
    cdef intp slot = block.slot, p, c
    for p in range(points.shape[0]):
        fetch_ahead(nearest_of(loading.neighbours), points, p)
        block.cost += cost_if_candidate(loading, slot, points[p])
    cdef double step = block.cost / max(candidates.shape[0] - count, 1)
    cdef double left = step * random_fraction(&block.seed)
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


cdef void load_block(void* job, intp task, Worker* worker) noexcept nogil:
    cdef const Loading* loading = <Loading*>job
    cdef Block* block = &loading.blocks[task]
    cdef const uint64_t[::1] links = neighbourhood(loading.neighbours, block.slot)
    cdef Picks nominees = block.nominees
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
    count = add_by_cost(loading, block, candidates, nominees.count)
    if count == 0:
        return
    for p in range(n_points):
        points[p] = index_of(links[p])
    for p in range(count):
        block.lists[p] = List(candidates[p], room + p * stride, 0)
    scan_in_task(worker, plan_scan(
        loading.source, picks_of(points), picks_of(candidates[:count]),
        collect_links[float], collect_links[double], block,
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


cdef void load_blocks(Team* team, Loading loading, intp n_blocks) noexcept nogil:
    cdef List* lists = <List*>allocate_zeros(team, n_blocks * MOST_NOMINEES, sizeof(List))
    cdef double pairs = 0
    cdef intp b
    if team.status:
        return
    for b in range(n_blocks):
        loading.blocks[b].lists = lists + b * MOST_NOMINEES
        pairs += MOST_NOMINEES * neighbourhood(loading.neighbours, loading.blocks[b].slot).shape[0]
    run(team, load_block, &loading, n_blocks, pairs * (1 + loading.source.nanoseconds))


cdef intp count_further_blocks(const Block* block, double total_cost) noexcept nogil:
    """A cluster with much of the loss, whose members each serve few others, holds many groups.

    That is so where rows are equally far from all medoids, as sparse rows and outliers are.
    """
    cdef intp n_links = 1, p
    for p in range(MOST_NOMINEES):
        n_links += block.lists[p].count
    if block.cost == 0:
        return 0
    return <intp>min(
        DRAWS_PER_MEDOID * block.neighbours.k * (block.cost / total_cost) / MOST_NOMINEES,
        LINKS_PER_POINT * neighbourhood(block.neighbours, block.slot).shape[0] / n_links,
    )


cdef Lists load_lists(
    Team* team, const Source* source, const Neighbours* neighbours, const intp[::1] medoids,
    Groups nominees, uint64_t seed,
) noexcept nogil:
    """The source's candidates are its points. The memory is the team's."""
    cdef intp k = neighbours.k, n_blocks = k, slot, b, p, _
    cdef intp most = k + <intp>(DRAWS_PER_MEDOID * k / MOST_NOMINEES) + 1
    cdef Block* blocks = <Block*>allocate(team, most, sizeof(Block))
    cdef Lists lists = Lists(<List*>allocate(team, k + most * MOST_NOMINEES, sizeof(List)), k, 0)
    cdef double total_cost = 0
    cdef uint64_t[::1] links
    if team.status:
        return lists
    for slot in range(k):
        links = neighbourhood(neighbours, slot)
        lists.of[slot] = List(medoids[slot], address(links), links.shape[0])
        blocks[slot] = Block(
            neighbours, slot, members_of(nominees, slot), random_bits(&seed), NULL, 0
        )
    load_blocks(team, Loading(source, neighbours, blocks), k)
    if team.status:
        return lists

    for slot in range(k):
        total_cost += blocks[slot].cost
    for slot in range(k):
        for _ in range(count_further_blocks(&blocks[slot], total_cost)):
            blocks[n_blocks] = Block(neighbours, slot, span(0, 0), random_bits(&seed), NULL, 0)
            n_blocks += 1
    load_blocks(team, Loading(source, neighbours, blocks + k), n_blocks - k)
    if team.status:
        return lists

    for b in range(n_blocks):
        for p in range(MOST_NOMINEES):
            if blocks[b].lists[p].count:
                lists.of[lists.count] = blocks[b].lists[p]
                lists.n_links += blocks[b].lists[p].count
                lists.count += 1
    return lists
