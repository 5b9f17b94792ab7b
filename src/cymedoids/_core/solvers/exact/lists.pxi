# The costs that matter to the bound, listed by candidate.
#
# Only a cost below its point's price counts, which is about one in k. Each point's price is kept
# under a cap, and the costs below the caps are stored: for every candidate if they fit in a few
# hundred entries a point, and otherwise for the most promising ones.

cdef struct CostLists:
    const Source* source
    intp n_points
    intp n_candidates
    double* cap      # by point
    bint* listed     # by candidate
    intp* lengths    # by candidate, as of the last survey
    intp* starts     # by candidate, and one past the last
    int32_t* points
    double* costs    # weighted
    intp capacity

# A pass that measures the lists, or, if `prices` is NULL, one that fills them.
cdef struct ListPass:
    CostLists* lists
    Picks columns
    const double* prices
    double* gains


cdef inline double cost_at(
    const Source* source, const void* row, intp position, intp point, intp candidate
) noexcept nogil:
    """Unweighted, and as the loss counts it: without the noise that a matrix is allowed."""
    if source.same_points and point == candidate:
        return 0
    return max(value_at(row, source.single, position), 0.0)


cdef CostLists open_lists(Team* team, const Source* source) noexcept nogil:
    cdef intp m = source.n_candidates
    return CostLists(
        source, source.n_points, m, zeros(team, source.n_points),
        <bint*>allocate_zeros(team, m, sizeof(bint)), <intp*>allocate_zeros(team, m, sizeof(intp)),
        <intp*>allocate_zeros(team, m + 1, sizeof(intp)), NULL, NULL, 0,
    )


cdef inline void note_cost(
    const ListPass* each, intp point, intp candidate, double cost
) noexcept nogil:
    cdef CostLists* lists = each.lists
    cdef intp place
    if each.prices != NULL:
        each.gains[candidate] += each.prices[point] - min(cost, each.prices[point])
        lists.lengths[candidate] += 1
    elif lists.listed[candidate]:
        place = lists.starts[candidate] + lists.lengths[candidate]
        if place < lists.starts[candidate + 1]:  # a metric of the user's may not repeat itself
            lists.points[place], lists.costs[place] = <int32_t>point, cost
            lists.lengths[candidate] += 1


cdef void list_tile(void* job, const Tile* tile, Picks rows, intp first, intp count) noexcept nogil:
    cdef ListPass each = (<ListPass*>job)[0]
    cdef const Source* source = each.lists.source
    cdef int32_t found[<int>SCAN_WIDTH + <int>SELECT_SLACK]
    cdef double weight, cap, cost
    cdef intp r, f, point, candidate, itself
    for r in range(rows.count):
        point = pick(rows, r)
        weight, cap = weight_of(source, point), each.lists.cap[point]
        itself = point if source.same_points else -1
        if cap == 0:
            continue
        for f in range(kernels.select_in_pass(
            tile.rows[r], source.single, count, cap / weight * (1 + 4 * DBL_EPSILON), found,
            tile.rows[min(r + 1, rows.count - 1)], NULL,
        )):
            candidate = pick(each.columns, first + found[f])
            cost = weight * max(value_at(tile.rows[r], source.single, found[f]), 0.0)
            if cost < cap and candidate != itself:
                note_cost(&each, point, candidate, cost)


cdef double pass_over_lists(Team* team, ListPass job) noexcept nogil:
    """Returns the work done."""
    cdef CostLists* lists = job.lists
    cdef intp p, candidate
    cdef double work = <double>lists.n_points * min(lists.n_candidates, 8 * job.columns.count)
    cdef double worth_gathering = 0.3 if lists.source.kind == MATRIX else 0.9
    if job.columns.count > worth_gathering * lists.n_candidates:
        job.columns = span(0, lists.n_candidates)
    for p in range(job.columns.count):
        candidate = pick(job.columns, p)
        lists.lengths[candidate] = 0
        if job.prices != NULL:
            job.gains[candidate] = 0
        if lists.source.same_points:
            note_cost(&job, candidate, candidate, 0)
    scan_columns(team, lists.source, job.columns, list_tile, &job)
    return work


cdef double survey(
    Team* team, CostLists* lists, Picks columns, const double* prices, double* gains
) noexcept nogil:
    """Drop the lists. Find, from the source, each column's gain and how long its list would be."""
    memset(lists.listed, 0, lists.n_candidates * sizeof(bint))
    return pass_over_lists(team, ListPass(lists, columns, prices, gains))


cdef double fill_lists(Team* team, CostLists* lists, intp* columns, intp count) noexcept nogil:
    """List some of the columns that were last surveyed."""
    cdef intp p, j, size = 0
    sort_indices(view(columns, count))
    for p in range(count):
        lists.listed[columns[p]] = True
    for j in range(lists.n_candidates):
        size += lists.lengths[j] if lists.listed[j] else 0
        lists.starts[j + 1] = size
    if size > lists.capacity:
        release(team, lists.points)
        release(team, lists.costs)
        lists.capacity = size + size // 4
        lists.points = <int32_t*>allocate(team, lists.capacity, sizeof(int32_t))
        lists.costs = <double*>allocate(team, lists.capacity, sizeof(double))
    if team.status:
        return 0
    return pass_over_lists(team, ListPass(lists, listing(columns, count), NULL, NULL))


cdef inline double gain_of(
    const CostLists* lists, intp candidate, const double* prices
) noexcept nogil:
    cdef const int32_t* points = lists.points + lists.starts[candidate]
    cdef const double* costs = lists.costs + lists.starts[candidate]
    cdef intp length = lists.lengths[candidate], e = 0, lane
    cdef double sums[4]
    cdef double price
    sums[0] = sums[1] = sums[2] = sums[3] = 0
    while e + 4 <= length:
        for lane in range(4):
            price = prices[points[e + lane]]
            sums[lane] += price - min(price, costs[e + lane])
        e += 4
    for e in range(e, length):
        price = prices[points[e]]
        sums[0] += price - min(price, costs[e])
    return (sums[0] + sums[1]) + (sums[2] + sums[3])


cdef inline void count_served(
    const CostLists* lists, intp candidate, const double* prices, double* unserved
) noexcept nogil:
    cdef const int32_t* points = lists.points + lists.starts[candidate]
    cdef const double* costs = lists.costs + lists.starts[candidate]
    cdef intp e
    for e in range(lists.lengths[candidate]):
        unserved[points[e]] -= costs[e] < prices[points[e]]


cdef double capped_loss(
    const CostLists* lists, const intp* medoids, intp k, double* room
) noexcept nogil:
    """A quick lower bound on the loss of some medoids."""
    cdef intp c, e, start
    memcpy(room, lists.cap, lists.n_points * sizeof(double))
    for c in range(k):
        if not lists.listed[medoids[c]]:
            return 0
        start = lists.starts[medoids[c]]
        for e in range(start, start + lists.lengths[medoids[c]]):
            room[lists.points[e]] = min(room[lists.points[e]], lists.costs[e])
    return total(room, lists.n_points)
