# The swap search on some of the points and some of the candidates.

cdef double GATHER_NANOSECONDS = 2.0  # for scattered cells of a matrix
cdef double SLOW_NANOSECONDS = 16.0
cdef intp MANY_MEDOIDS = 32


cdef Picks distinct(intp* rows, intp total) noexcept nogil:
    """Sort in place, and drop repeats and negative numbers."""
    cdef intp count = 0, p
    sort_indices(view(rows, total))
    for p in range(total):
        if rows[p] >= 0 and (count == 0 or rows[p] != rows[count - 1]):
            rows[count] = rows[p]
            count += 1
    return listing(rows, count)


cdef Picks union_of(Job* job, Draw first, Draw second, intp n_medoids) noexcept nogil:
    """The drawn rows and the first medoids, in ascending order. There is room for k more."""
    cdef intp count = first.count + second.count, p
    cdef intp* rows = <intp*>allocate(job.team, count + n_medoids + job.k, sizeof(intp))
    if rows == NULL:
        return span(0, 0)
    for p in range(first.count):
        rows[p] = first.rows[p].index
    for p in range(second.count):
        rows[first.count + p] = second.rows[p].index
    memcpy(rows + count, job.result.medoids, n_medoids * sizeof(intp))
    return distinct(rows, count + n_medoids)


cdef void search_among(
    Job* job, Picks points, const double* weights, Picks candidates, Start start, intp n_given,
    bint improve,
) noexcept nogil:
    """Complete and improve the first `n_given` medoids, which the ascending candidates include."""
    cdef Team* team = job.team
    cdef Source sample = subset(team, job.source, points, candidates)
    cdef Options options = job.options[0]
    cdef Clustering found = job.result[0]
    cdef intp c
    found.medoids = <intp*>allocate(team, job.k, sizeof(intp))
    found.labels = <intp*>allocate(team, points.count, sizeof(intp))
    found.n_iter, found.converged, options.max_iter = 0, False, -1
    if team.status:
        return
    sample.weights = weights
    if job.source.same_points and (sample.kind == MATRIX or sample.kind == CONDENSED):
        sample.nanoseconds = GATHER_NANOSECONDS
    # With many medoids the search reads each distance about once, which only symmetry beats.
    if improve and (
        job.k < MANY_MEDOIDS or sample.nanoseconds > SLOW_NANOSECONDS or sample.symmetric
    ):
        keep_if_expensive(team, &sample)
    if team.status:
        return
    for c in range(n_given):
        found.medoids[c] = position_of(candidates, job.result.medoids[c])
    team.keep_progress = True  # a sample's loss would be taken for the whole
    choose_start(team, &sample, start, view(found.medoids, job.k), n_given, job.seed)
    if improve and not team.status:
        swap_search(team, &sample, &options, &found)
    team.keep_progress = False
    if team.status == SUCCESS or team.status == OUT_OF_TIME:
        for c in range(job.k):
            job.result.medoids[c] = pick(candidates, found.medoids[c])
        job.result.n_swaps = found.n_swaps
