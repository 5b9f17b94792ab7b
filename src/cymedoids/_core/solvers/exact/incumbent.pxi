# The best medoids so far, and the bound that rules a part of the search out.

cdef struct Incumbent:
    Source* source
    Options swap_options
    intp k
    intp* medoids        # the fixed ones first
    double loss
    double cutoff        # a part of the search whose bound reaches this can be dropped
    double accepted_gap
    double rounding      # the most by which a sum over the points is off, relative to its size
    bint whole           # every loss is a whole number
    bint* is_fixed       # by candidate
    Clustering trial
    double work


cdef inline double proof_tolerance(const Incumbent* best) noexcept nogil:
    """The relative gap that float64 cannot tell from none."""
    return 2e-12 + 16 * best.rounding


cdef double cutoff_for(const Incumbent* best, double gap) noexcept nogil:
    cdef double cutoff = best.loss * (1 - max(gap, proof_tolerance(best)))
    return nextafter(ceil(cutoff) - 1, INFINITY) if best.whole else cutoff


cdef double final_bound(const Incumbent* best, double bound) noexcept nogil:
    """From a bound on all solutions but the best, one on them all."""
    if best.whole:
        return min(best.loss, ceil(bound))
    return min(best.loss * (1 - best.rounding), bound)


cdef void open_incumbent(
    Incumbent* best, Team* team, Source* source, const Options* options, const Clustering* start
) noexcept nogil:
    cdef intp k = options.n_clusters, c
    memset(best, 0, sizeof(Incumbent))
    best.source, best.k, best.accepted_gap = source, k, options.max_gap
    best.medoids, best.loss = start.medoids, start.loss
    best.rounding = (source.n_points + k + 8) * DBL_EPSILON
    best.swap_options = options[0]
    best.swap_options.method, best.swap_options.max_iter = SWAP, -1
    best.trial.medoids = <intp*>allocate(team, k, sizeof(intp))
    best.trial.labels = <intp*>allocate(team, source.n_points, sizeof(intp))
    best.is_fixed = <bint*>allocate_zeros(team, source.n_candidates, sizeof(bint))
    for c in range(0 if team.status else options.n_fixed):
        best.is_fixed[start.medoids[c]] = True


cdef void load_trial(Incumbent* best, const intp* medoids) noexcept nogil:
    """Copy medoids, which include the fixed ones, with those first."""
    cdef intp count = best.swap_options.n_fixed, c
    memcpy(best.trial.medoids, best.medoids, count * sizeof(intp))
    for c in range(best.k):
        if not best.is_fixed[medoids[c]]:
            best.trial.medoids[count] = medoids[c]
            count += 1


cdef void swap_trial(Team* team, Incumbent* best, Source* source) noexcept nogil:
    best.trial.converged = False
    team.keep_progress = True
    swap_search(team, source, &best.swap_options, &best.trial)
    team.keep_progress = False
    best.work += 20.0 * source.n_points * (min(source.n_candidates, 500) + 20)
    best.work += 2.0 * source.n_points * source.n_candidates


cdef bint keep_if_better(Team* team, Incumbent* best) noexcept nogil:
    if team.status or not best.trial.loss < best.loss:
        return False
    memcpy(best.medoids, best.trial.medoids, best.k * sizeof(intp))
    best.loss = best.trial.loss
    best.cutoff = cutoff_for(best, best.accepted_gap)
    return True


cdef void judge_trial(Team* team, Incumbent* best) noexcept nogil:
    """If the trial is the best so far, keep it, and then swap it to a local optimum."""
    cdef Clustering* trial = &best.trial
    trial.loss = assign(
        team, best.source, listing(trial.medoids, best.k), view(trial.labels, best.source.n_points)
    )
    best.work += 4.0 * best.source.n_points * (best.k + 4)
    if keep_if_better(team, best):
        swap_trial(team, best, best.source)
        keep_if_better(team, best)


cdef void swap_among(Team* team, Incumbent* best, const bint* allowed) noexcept nogil:
    """Swap from the trial medoids among a few candidates, which include them."""
    cdef int64_t mark = memory_mark(team)
    cdef intp m = best.source.n_candidates, count = 0, j, c
    cdef intp* candidates = <intp*>allocate(team, 2 * m, sizeof(intp))
    cdef intp* positions = candidates + m
    cdef intp* medoids = best.trial.medoids
    if candidates == NULL:
        return
    for j in range(m):
        candidates[count], positions[j] = j, count
        count += allowed[j]
    cdef Source few = subset(
        team, best.source, span(0, best.source.n_points), listing(candidates, count)
    )
    if team.status:
        return
    for c in range(best.k):
        medoids[c] = positions[medoids[c]]
    swap_trial(team, best, &few)
    for c in range(best.k):
        medoids[c] = candidates[medoids[c]]
    release_since(team, mark)
