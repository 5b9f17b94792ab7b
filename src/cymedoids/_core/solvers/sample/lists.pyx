"""For each candidate, the points of its cluster's neighbourhood that it might come to serve.

Those are the points to which it is nearer than their third medoid.
"""

from cython.view cimport indirect_contiguous as by_row
from libc.stdint cimport int32_t

from cymedoids._core.distance cimport Tile
from cymedoids._core.runtime.ordering cimport Ranked, members_of
from cymedoids._core.runtime.platform cimport real
from cymedoids._core.runtime.rng cimport random_bits, random_fraction
from cymedoids._core.runtime.team cimport (
    SECOND_TASK_BUFFER,
    TASK_BUFFER,
    Worker,
    allocate,
    allocate_zeros,
    release,
    run,
    scratch,
)
from cymedoids._core.runtime.views cimport address, copy, view_2d
from cymedoids._core.simd.dispatch cimport kernels
from cymedoids._core.simd.table cimport SELECT_SLACK, pick, span
from cymedoids._core.solvers.sample.neighbours cimport (
    count_links,
    fetch_ahead,
    index_of,
    link_to,
    links_from,
    nearest_of,
    neighbourhood,
)
from cymedoids._core.solvers.sample.nominate cimport MOST_NOMINEES
from cymedoids._core.solvers.sample.ranking cimport put_in_place
from cymedoids._core.source.base cimport is_eligible, picks_of, weight_of
from cymedoids._core.tiles cimport Scan, plan_scan, scan_in_task, tile_rows

cdef enum:
    TILE_POINTS = 128

cdef intp SLAB_LINKS = 260000  # just under a huge page
cdef double COSTLY = 4             # times the mean cost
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

cdef struct Slab:
    uint64_t* links
    intp n_free

cdef struct Loading:
    const Source* source
    Picks rows
    const Neighbours* neighbours
    Block* blocks
    Slab* slabs  # by thread


cdef inline double cost_if_eligible(const Loading* loading, uint64_t link) noexcept nogil:
    cdef intp point = index_of(link)
    return (
        is_eligible(loading.source, pick(loading.rows, point))
        * weight_of(loading.source, point) * distance_of(link)
    )


cdef intp add_by_cost(
    const Loading* loading, Block* block, intp[::1] candidates, intp count
) noexcept nogil:
    """Fill the free places with members drawn by their cost, and return the new count.

    The best candidates lie close together. These others let a medoid jump, and find small groups.
    """
    cdef const uint64_t[::1] points = links_from(loading.neighbours.members, block.slot)
    cdef bint is_new
    cdef intp p, c, drawn
    for p in range(points.shape[0]):
        block.cost += cost_if_eligible(loading, points[p])
    cdef double step = block.cost / max(candidates.shape[0] - count, 1)
    cdef double left = step * random_fraction(&block.seed)
    for p in range(points.shape[0]):
        left -= cost_if_eligible(loading, points[p])
        if left < 0 and count < candidates.shape[0]:
            is_new, drawn = True, pick(loading.rows, index_of(points[p]))
            for c in range(count):
                is_new &= candidates[c] != drawn
            candidates[count] = drawn
            count += is_new
            left = max(left + step, 0.0)
    return count


cdef void collect_links(void* job, Tile* tile, const real[::by_row, ::1] distances) noexcept nogil:
    """One selection for the whole tile, since a branch for each row would be guessed wrong."""
    cdef Block* block = <Block*>job
    cdef const uint64_t[:, ::1] nearest = nearest_of(block.neighbours)
    cdef const uint64_t[::1] links = neighbourhood(block.neighbours, block.slot)
    cdef real room[<int>TILE_POINTS * <int>MOST_NOMINEES]
    cdef int32_t near[<int>TILE_POINTS * <int>MOST_NOMINEES + <int>SELECT_SLACK]
    cdef real[:, ::1] excess = view_2d(&room[0], TILE_POINTS, MOST_NOMINEES)
    cdef intp n_rows = distances.shape[0], row, column, p
    cdef real radius
    cdef List* each
    for row in range(n_rows):
        fetch_ahead(nearest, links, tile.first_row + n_rows + row)
        radius = list_radius(nearest[pick(tile.points, row)])
        if distances.shape[1] == MOST_NOMINEES:  # a loop of known length is much quicker
            for column in range(MOST_NOMINEES):
                excess[row, column] = distances[row, column] - radius
        else:
            for column in range(MOST_NOMINEES):
                excess[row, column] = 1
            for column in range(distances.shape[1]):
                excess[row, column] = distances[row, column] - radius
    for p in range(kernels.select(room, real is float, n_rows * MOST_NOMINEES, 0, near)):
        row, column = near[p] // MOST_NOMINEES, near[p] % MOST_NOMINEES
        each = &block.lists[column]
        each.links[each.count] = link_to(pick(tile.points, row), distances[row, column])
        each.count += 1


cdef uint64_t[::1] take_room(const Loading* loading, Worker* worker, intp count) noexcept nogil:
    """Many small blocks of memory would take longer to fault in than to fill."""
    cdef Slab* slab = &loading.slabs[worker.number]
    if slab.n_free < count:
        slab.n_free = max(count, min(count_links(loading.neighbours), SLAB_LINKS))
        slab.links = <uint64_t*>allocate(worker.team, slab.n_free, sizeof(uint64_t))
    if slab.links == NULL:
        return view(slab.links, 0)
    slab.n_free -= count
    return view(slab.links + slab.n_free, count)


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
    cdef Scan scan = plan_scan(
        loading.source, picks_of(points), picks_of(candidates[:count]),
        collect_links[float], collect_links[double], block,
    )
    scan.height = min(tile_rows(loading.source, count), <intp>TILE_POINTS)
    scan_in_task(worker, scan)

    for p in range(count):
        total += block.lists[p].count
    cdef uint64_t[::1] kept = take_room(loading, worker, total)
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


cdef void add_costliest(
    Team* team, const Loading* loading, double total_cost, Lists* lists
) noexcept nogil:
    """Up to k rows that may be worth a medoid to themselves alone, which takes no measuring."""
    cdef const Neighbours* neighbours = loading.neighbours
    cdef const uint64_t[::1] members = view(
        neighbours.members.links, neighbours.members.starts[neighbours.k]
    )
    cdef double least = COSTLY * total_cost / max(members.shape[0], 1), cost
    cdef Ranked* costly = <Ranked*>allocate(team, members.shape[0], sizeof(Ranked))
    cdef uint64_t* links = <uint64_t*>allocate(team, neighbours.k, sizeof(uint64_t))
    cdef intp count = 0, p
    if team.status:
        return
    for p in range(members.shape[0]):
        cost = cost_if_eligible(loading, members[p])
        costly[count] = Ranked(-cost, index_of(members[p]))
        count += cost > least
    if count > neighbours.k:
        put_in_place(costly, count, neighbours.k)
    for p in range(min(count, neighbours.k)):
        links[p] = link_to(costly[p].index, 0)
        lists.of[lists.count] = List(pick(loading.rows, costly[p].index), &links[p], 1)
        lists.count += 1
    release(team, costly)


cdef Lists load_lists(
    Team* team, const Source* source, Picks rows, const Neighbours* neighbours,
    const intp[::1] medoids, Groups nominees, uint64_t seed,
) noexcept nogil:
    """`rows` are the source's points as candidates. The memory is the team's."""
    cdef intp k = neighbours.k, n_blocks = k, slot, b, p, _
    cdef intp most = k + <intp>(DRAWS_PER_MEDOID * k / MOST_NOMINEES) + 1
    cdef Block* blocks = <Block*>allocate(team, most, sizeof(Block))
    cdef intp n_lists = 2 * k + most * MOST_NOMINEES
    cdef Lists lists = Lists(<List*>allocate(team, n_lists, sizeof(List)), k, 0)
    cdef Slab* slabs = <Slab*>allocate_zeros(team, team.n_threads, sizeof(Slab))
    cdef Loading loading = Loading(source, rows, neighbours, blocks, slabs)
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
    load_blocks(team, loading, k)
    if team.status:
        return lists

    for slot in range(k):
        total_cost += blocks[slot].cost
    for slot in range(k):
        for _ in range(count_further_blocks(&blocks[slot], total_cost)):
            blocks[n_blocks] = Block(neighbours, slot, span(0, 0), random_bits(&seed), NULL, 0)
            n_blocks += 1
    load_blocks(team, Loading(source, rows, neighbours, blocks + k, slabs), n_blocks - k)
    if team.status:
        return lists

    for b in range(n_blocks):
        for p in range(MOST_NOMINEES):
            if blocks[b].lists[p].count:
                lists.of[lists.count] = blocks[b].lists[p]
                lists.n_links += blocks[b].lists[p].count
                lists.count += 1
    add_costliest(team, &loading, total_cost, &lists)
    return lists
