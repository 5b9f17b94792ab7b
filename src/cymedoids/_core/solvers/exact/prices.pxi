# Where the prices start, and how their caps follow them.

cdef struct Margins:
    double* room          # by point: how far above its price a cap is set
    double* least_stride  # by point
    bint* pressing        # by point: the cap holds the price back
    bint any_pressing

cdef struct NearestTwo:
    const Source* source
    Panel medoids
    intp height
    intp* cluster
    double* first
    double* lead  # of the nearest medoid over the second


cdef void find_nearest_two(void* job, intp task, Worker* worker) noexcept nogil:
    cdef NearestTwo* each = <NearestTwo*>job
    cdef Picks rows = part(span(0, each.source.n_points), task * each.height, each.height)
    cdef intp k = each.medoids.ids.count, r, c, point
    cdef double first, second, distance
    cdef Tile tile
    if not fetch(worker, each.source, rows, &each.medoids, 0, k, &tile):
        return
    for r in range(rows.count):
        point, first, second = pick(rows, r), INFINITY, INFINITY
        for c in range(k):
            distance = max(value_at(tile.rows[r], each.source.single, c), 0.0)
            second = min(second, max(first, distance))
            if distance < first:
                first, each.cluster[point] = distance, c
        each.first[point], each.lead[point] = first, second - first


cdef double positive_median(const double* values, intp count, intp* room) noexcept nogil:
    """Zero if no value is positive."""
    cdef intp i, n_positive = 0
    for i in range(count):
        room[n_positive] = i
        n_positive += values[i] > 0
    move_largest_to_front(room, n_positive, values, n_positive // 2)
    return values[room[n_positive // 2]] if n_positive else 0


cdef void shorten_leads(Team* team, NearestTwo* job, const Incumbent* best) noexcept nogil:
    """Keep a remote cluster from starting with prices that dwarf the loss and its last digits."""
    cdef double* sums = zeros(team, best.k)
    cdef double most = 3 * best.loss / best.k, weight
    cdef intp i
    if sums == NULL:
        return
    for i in range(job.source.n_points):
        weight = weight_of(job.source, i)
        job.lead[i] = min(job.lead[i], most / weight) if weight > 0 else 0
        sums[job.cluster[i]] += weight * job.lead[i]
    for i in range(job.source.n_points):
        job.lead[i] *= most / max(most, sums[job.cluster[i]])


cdef void start_prices(
    Team* team, Relaxation* r, const Incumbent* best, Margins* margins
) noexcept nogil:
    """Start each price between the point's costs at its two nearest medoids."""
    cdef const Source* source = best.source
    cdef intp n = source.n_points, i
    margins[0] = Margins(
        zeros(team, n), zeros(team, n), <bint*>allocate_zeros(team, n, sizeof(bint)), False
    )
    cdef int64_t mark = memory_mark(team)
    cdef NearestTwo job = NearestTwo(
        source, open_panel(team, source, listing(best.medoids, best.k)),
        tile_rows(source, best.k), <intp*>allocate(team, n, sizeof(intp)),
        zeros(team, n), zeros(team, n),
    )
    run(team, find_nearest_two, &job, ceil_div(n, job.height), 2.0 * n * best.k)
    if not team.status:
        shorten_leads(team, &job, best)
    if team.status:
        return

    cdef double usual_cost = positive_median(job.first, n, job.cluster), weight
    cdef double usual_lead = positive_median(job.lead, n, job.cluster) or usual_cost
    for i in range(n):
        weight = weight_of(source, i)
        r.prices[i] = weight * (job.first[i] + 0.3 * job.lead[i])
        r.stride[i] = weight * (job.first[i] + job.lead[i] + 0.1 * (usual_cost + usual_lead))
        margins.least_stride[i] = 0.03 * r.stride[i]
        margins.room[i] = weight * (0.5 * job.lead[i] + 0.1 * usual_lead)
        margins.room[i] = max(margins.room[i], 1e-9 * r.prices[i])
    r.least_stride = margins.least_stride
    release_since(team, mark)


cdef void note_pressure(Margins* margins, const Relaxation* r) noexcept nogil:
    cdef intp i
    for i in range(r.n_points):
        if r.prices[i] >= r.lists.cap[i] and r.direction[i] > 0.05:
            margins.pressing[i] = margins.any_pressing = True


cdef void move_caps(Margins* margins, CostLists* lists, const double* prices) noexcept nogil:
    """Raise the caps that are in the way; given prices, set the others around those."""
    cdef intp i
    for i in range(lists.n_points):
        if margins.pressing[i]:
            margins.room[i] *= 2
            lists.cap[i] += margins.room[i]
        elif prices != NULL:
            lists.cap[i] = prices[i] + margins.room[i]
        margins.pressing[i] = False
    margins.any_pressing = False
