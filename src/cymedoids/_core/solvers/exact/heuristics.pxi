# From a relaxation's fractional usage to better medoids.


cdef void round_usage(Relaxation* r) noexcept nogil:
    """Put the solution that is nearest to `usage` first in `order`."""
    move_largest_to_front(r.order + r.n_open, r.n_ordered - r.n_open, r.usage, r.k - r.n_open)


cdef bint claim_points(const Relaxation* r, intp candidate, double most_shared) noexcept nogil:
    """Mark in `slope` the points that a candidate gains from, unless too many are marked."""
    cdef const CostLists* lists = r.lists
    cdef intp start = lists.starts[candidate], end = start + lists.lengths[candidate], e
    cdef double gain, whole = 0, shared = 0
    for e in range(start, end):
        gain = max(r.prices[lists.points[e]] - lists.costs[e], 0.0)
        whole += gain
        shared += gain * r.slope[lists.points[e]]
    if shared > most_shared * whole:
        return False
    for e in range(start, end):
        if lists.costs[e] < r.prices[lists.points[e]]:
            r.slope[lists.points[e]] = 1
    return True


cdef void sort_by_usage(Team* team, Relaxation* r) noexcept nogil:
    cdef intp* free = r.order + r.n_open
    cdef intp count = r.n_ordered - r.n_open, position
    cdef Ranked* ranked = <Ranked*>allocate(team, count, sizeof(Ranked))
    if ranked == NULL:
        return
    for position in range(count):
        ranked[position] = Ranked(-r.usage[free[position]], free[position])
    sort_ranked(ranked, count)
    for position in range(count):
        free[position] = ranked[position].index
    release(team, ranked)


cdef void round_apart(Team* team, Relaxation* r) noexcept nogil:
    """Like `round_usage`, but pass over a candidate that serves the same points as an earlier one.

    Among dense points, one medoid's usage is spread over many neighbours.
    """
    cdef intp chosen = r.n_open, position, j, attempt
    sort_by_usage(team, r)
    memset(r.slope, 0, r.n_points * sizeof(double))
    for position in range(r.n_open):
        claim_points(r, r.order[position], 1)
    for attempt in range(3):
        for position in range(chosen, r.n_ordered):
            j = r.order[position]
            if chosen < r.k and r.usage[j] > 1e-3 and claim_points(r, j, 0.3 + 0.25 * attempt):
                r.order[chosen], r.order[position] = j, r.order[chosen]
                chosen += 1


cdef void try_rounding(Team* team, Incumbent* best, Relaxation* r) noexcept nogil:
    """Weigh the rounded solution, which for a decided relaxation is its only one."""
    round_usage(r)
    if capped_loss(r.lists, r.order, r.k, r.trial) < best.loss:
        load_trial(best, r.order)
        judge_trial(team, best)


cdef void try_swapping(Team* team, Incumbent* best, Relaxation* r) noexcept nogil:
    """Swap from a rounded solution, among the candidates that the relaxation likes."""
    cdef bint* allowed = <bint*>allocate_zeros(team, r.n_candidates, sizeof(bint))
    cdef intp position, j
    if team.status:
        return
    if not is_decided(r):
        round_apart(team, r)
    load_trial(best, r.order)
    move_largest_to_front(r.order + r.k, r.n_ordered - r.k, r.gains, 2 * r.k)
    for position in range(r.n_ordered):
        j = r.order[position]
        allowed[j] = position < 3 * r.k or r.usage[j] > 0.01
    for position in range(r.k):
        allowed[best.medoids[position]] = True
    swap_among(team, best, allowed)
    release(team, allowed)
    if not team.status:
        judge_trial(team, best)


cdef void commit_to_usage(Relaxation* r) noexcept nogil:
    """Open the candidates that are all but chosen, and the most used fifth of the doubtful."""
    cdef intp position, n_doubtful = 0, wanted
    round_usage(r)
    for position in range(r.n_open, r.k):
        n_doubtful += r.usage[r.order[position]] < 0.95
    wanted = r.k - r.n_open - 4 * n_doubtful // 5
    move_largest_to_front(r.order + r.n_open, r.k - r.n_open, r.usage, wanted)
    for position in range(r.n_open, r.n_open + wanted):
        r.status[r.order[position]] = OPEN
    arrange(r, True)


cdef void dive(Team* team, Incumbent* best, const Relaxation* start, Relaxation* r) noexcept nogil:
    """Follow `start` down in the spare relaxation `r`, never turning back, and swap from there."""
    cdef intp j
    inherit(r, start)
    memcpy(r.prices, start.prices, r.n_points * sizeof(double))
    memcpy(r.usage, start.usage, r.n_candidates * sizeof(double))
    for j in range(r.n_candidates):
        r.status[j] = start.status[j] if r.lists.listed[j] else CLOSED
    r.bound = 0
    arrange(r, True)
    while not is_settled(r) and not team.status:
        commit_to_usage(r)
        set_pace(r, &DIVE_PACE)
        ascend(r, &DIVE_PACE)
    try_swapping(team, best, r)
    best.work, r.work = best.work + r.work, 0
