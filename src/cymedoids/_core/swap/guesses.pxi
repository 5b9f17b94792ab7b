# Cheap first moves. Most early exchanges are so plain that a sample of the points finds them.

cdef enum:
    SAMPLE_PER_CLUSTER = 12
    SMALLEST_REHEARSED = 1000
    REHEARSAL_ROUNDS = 2


cdef bint may_guess(const Options* options) noexcept nogil:
    """Not with given medoids, which may be good already: a guess could make them worse."""
    return options.method != PAM and options.n_given < options.n_clusters and options.max_iter < 0


cdef intp thinning_for(intp n, intp k, intp most) noexcept nogil:
    """The largest power of two, up to `most`, that leaves enough points to a cluster."""
    cdef intp thinning = most
    while thinning > 1 and thinning * SAMPLE_PER_CLUSTER * k > n:
        thinning //= 2
    return thinning


cdef bint warm_up(Team* team, Search* search) noexcept nogil:
    """Screen by a growing sample of the points. Returns whether there were enough for that."""
    cdef intp n = search.source.n_points
    cdef intp thinning = thinning_for(n, search.state.k, 16 if n >= FEW_POINTS else 8)
    if thinning < 4 or lists_pay(team, search):
        return False
    while thinning > 1 and not team.status:
        tighten_radii(&search.state)
        run_round(team, search, thinning)
        thinning //= 2
    return True


cdef void rehearse(
    Team* team, const Source* source, const Options* options, Clustering* result
) noexcept nogil:
    """Search among a sample of the points first. Better medoids make all the lists shorter."""
    cdef int64_t mark = memory_mark(team)
    cdef intp n = source.n_points, k = options.n_clusters, count = 0, point, slot
    cdef intp thinning = thinning_for(n, k, 32)
    if thinning < 8 or n < SMALLEST_REHEARSED or not source.same_points:
        return
    cdef intp shift = 8 * result.medoids[k - 1]  # random, so that each run has its own sample
    cdef intp* points = <intp*>allocate(team, n, sizeof(intp))
    cdef intp* slots = <intp*>allocate_zeros(team, n, sizeof(intp))
    cdef Clustering trial
    cdef Source sample
    cdef Options brief = options[0]
    brief.max_iter = REHEARSAL_ROUNDS
    memset(&trial, 0, sizeof(Clustering))
    trial.medoids = <intp*>allocate(team, k, sizeof(intp))
    if team.status:
        return
    for slot in range(k):
        slots[result.medoids[slot]] = slot + 1
    for point in range(n):
        if slots[point]:
            trial.medoids[slots[point] - 1] = count
        if slots[point] or is_sampled(point + shift, thinning):
            points[count] = point
            count += 1
    sample = subset(team, source, listing(points, count), listing(points, count))
    search_exchanges(team, &sample, &brief, &trial)
    for slot in range(k):
        result.medoids[slot] = points[trial.medoids[slot]]
    result.n_swaps += trial.n_swaps
    release_since(team, mark)
