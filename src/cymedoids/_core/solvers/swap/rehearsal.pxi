# Searches among some of the points, which find good medoids cheaply for the search among all.

cdef enum:
    SMALLEST_REHEARSED = 1000
    ROUNDS_ON_A_SAMPLE = 2
    ROUNDS_WITHOUT_CROWDS = 8


cdef void rehearse_among(
    Team* team, const Source* source, const Options* options, double* weights, intp rounds,
    Clustering* result,
) noexcept nogil:
    """Improve the medoids among themselves and the points of positive weight. Uses `weights` up."""
    cdef intp n = source.n_points, k = options.n_clusters, count = 0, point, slot
    cdef intp* points = <intp*>allocate(team, n, sizeof(intp))
    cdef intp* slots = <intp*>allocate_zeros(team, n, sizeof(intp))
    cdef Clustering trial
    cdef Source sample
    cdef Options brief = options[0]
    brief.max_iter = rounds
    memset(&trial, 0, sizeof(Clustering))
    trial.medoids = <intp*>allocate(team, k, sizeof(intp))
    if team.status:
        return
    for slot in range(k):
        slots[result.medoids[slot]] = slot + 1
    for point in range(n):
        if slots[point]:
            trial.medoids[slots[point] - 1] = count
        if slots[point] or weights[point] > 0:
            points[count], weights[count] = point, weights[point]
            count += 1
    sample = subset(team, source, listing(points, count), listing(points, count))
    sample.weights = weights
    search_exchanges(team, &sample, &brief, &trial)
    for slot in range(k):
        result.medoids[slot] = points[trial.medoids[slot]]
    result.n_swaps += trial.n_swaps


cdef void rehearse_on_sample(
    Team* team, const Source* source, const Options* options, Clustering* result
) noexcept nogil:
    """Better medoids make all the lists shorter."""
    cdef int64_t mark = memory_mark(team)
    cdef intp n = source.n_points, k = options.n_clusters, point
    cdef intp thinning = thinning_for(n, k, 32)
    cdef intp shift = 8 * result.medoids[k - 1]  # random, so that each run has its own sample
    cdef double* weights = <double*>allocate(team, n, sizeof(double))
    if thinning >= 4 and not team.status:
        for point in range(n):
            weights[point] = is_sampled(point + shift, thinning) * weight_of(source, point)
        rehearse_among(team, source, options, weights, ROUNDS_ON_A_SAMPLE, result)
    release_since(team, mark)


cdef intp thin_crowds(const Source* source, intp k, double* costs) noexcept nogil:
    """Turn costs into the weights of a sample that has few of the cheapest points; count it."""
    cdef intp n = source.n_points, count = 0, point
    cdef double mean = 0, owed = 0, chance
    for point in range(n):
        costs[point] = weight_of(source, point) * max(costs[point], 0.0)
        mean += costs[point] / n
    for point in range(n if mean > 0 else 0):
        chance = min(1.0, 4 * costs[point] / mean + 4.0 / k)  # a crowd keeps a few clusters' worth
        owed += chance
        costs[point] = weight_of(source, point) / chance if owed >= 1 else 0
        count += owed >= 1
        owed -= owed >= 1
    return count


cdef void move_idle_medoids(
    Team* team, const Source* source, const Options* options, const intp* labels,
    const double* weights, intp* medoids,
) noexcept nogil:
    """Move those that serve no sampled point into the sample, or they would be a crowd in it."""
    cdef intp n = source.n_points, k = options.n_clusters, n_free = 0, point, slot, drawn
    cdef char* serves = <char*>allocate_zeros(team, k, 1)
    cdef char* is_medoid = <char*>allocate_zeros(team, n, 1)
    cdef intp* free = <intp*>allocate(team, n, sizeof(intp))
    cdef uint64_t seed = medoids[k - 1]
    if team.status:
        return
    for slot in range(k):
        is_medoid[medoids[slot]] = True
    for point in range(n):
        if weights[point] > 0:
            serves[labels[point]] = True
            if is_eligible(source, point) and not is_medoid[point]:
                free[n_free] = point
                n_free += 1
    for slot in range(options.n_fixed, k):
        if n_free and not serves[slot]:
            drawn = random_below(&seed, n_free)
            n_free -= 1
            medoids[slot], free[drawn] = free[drawn], free[n_free]


cdef void rehearse_without_crowds(
    Team* team, const Source* source, const Source* guide, const Options* options,
    Clustering* result,
) noexcept nogil:
    """A dense group ends as a few huge clusters, whose pairs make every exchange slow."""
    cdef int64_t mark = memory_mark(team)
    cdef intp n = source.n_points, k = options.n_clusters
    cdef intp* labels = <intp*>allocate(team, n, sizeof(intp))
    cdef double* weights = <double*>allocate(team, n, sizeof(double))
    find_nearest(
        team, guide, span(0, n), listing(result.medoids, k), view(labels, n), view(weights, n)
    )
    if not team.status and 0 < thin_crowds(source, k, weights) < 0.8 * n:
        move_idle_medoids(team, source, options, labels, weights, result.medoids)
        rehearse_among(team, source, options, weights, ROUNDS_WITHOUT_CROWDS, result)
    release_since(team, mark)


cdef bint has_crowds(Team* team, const Source* guide, intp k, const intp* medoids) noexcept nogil:
    """Whether a sample of the points shows that thinning would drop many."""
    cdef intp points[256]
    cdef intp labels[256]
    cdef double costs[256]
    cdef uint64_t seed = medoids[k - 1]
    cdef double mean = 0, kept = 0
    cdef intp p
    for p in range(256):
        points[p] = random_below(&seed, guide.n_points)
    find_nearest(
        team, guide, listing(points, 256), listing(medoids, k), view(labels, 256), view(costs, 256)
    )
    if team.status:
        return False
    for p in range(256):
        costs[p] *= weight_of(guide, points[p])
        mean += costs[p] / 256
    if not mean > 0:
        return False
    for p in range(256):
        kept += 1 if medoids[labels[p]] == points[p] else min(1.0, 4 * costs[p] / mean)
    return kept < 0.75 * 256
