# The Lagrangian relaxation of "every point is served exactly once".
#
# Give each point a price. A candidate's gain is the sum over points of max(price - cost, 0). For
# any prices, their sum less the k largest gains is a lower bound on the loss.

cdef enum:
    CLOSED = -1  # never a medoid in this part of the search
    FREE = 0
    OPEN = 1     # always one

cdef enum:
    CANDIDATES_PER_TASK = 32

cdef struct Relaxation:
    Worker* worker
    bint in_task       # others are at work on other relaxations, so this one keeps to its thread
    const CostLists* lists
    const Incumbent* best
    intp n_points
    intp n_candidates
    intp k

    int8_t* status     # CLOSED, FREE or OPEN, for each candidate
    double bound       # holds for every solution that agrees with `status`
    double discarded   # holds for every solution that was ruled out by fixing
    intp depth

    # The open candidates, then the free. After `lagrangian` the first k are the relaxed solution.
    intp* order
    intp n_open
    intp n_ordered
    intp n_left_out    # not closed, but missing from `order` for want of a list, or of promise
    double* gains
    double* usage      # how often of late each free candidate was in the relaxed solution
    double* past_usage  # the same, fading by half with each round

    double* prices     # the best so far
    double* trial      # the prices that `gains` belong to
    double* slope      # the subgradient at `trial`
    double* direction  # a running mean of the slopes
    double* stride     # each point's own step length
    const double* least_stride
    double step_factor
    double mix         # the most that a new slope counts in the direction
    double work
    uint64_t seed      # for `urgency`


cdef void open_relaxation(
    Relaxation* r, Team* team, const CostLists* lists, const Incumbent* best
) noexcept nogil:
    cdef intp n = lists.n_points, m = lists.n_candidates
    memset(r, 0, sizeof(Relaxation))
    r.worker, r.lists, r.best = team.caller, lists, best
    r.n_points, r.n_candidates, r.k = n, m, best.k
    r.discarded = INFINITY
    r.status = <int8_t*>allocate_zeros(team, m, sizeof(int8_t))
    r.order = <intp*>allocate(team, m, sizeof(intp))
    r.gains = zeros(team, m)
    r.usage = zeros(team, m)
    r.past_usage = zeros(team, m)
    r.prices = zeros(team, n)
    r.trial = zeros(team, n)
    r.slope = zeros(team, n)
    r.direction = zeros(team, n)
    r.stride = zeros(team, n)


cdef void inherit(Relaxation* r, const Relaxation* other) noexcept nogil:
    """Take over what another relaxation has learnt about the points and the candidates."""
    memcpy(r.stride, other.stride, r.n_points * sizeof(double))
    memcpy(r.past_usage, other.past_usage, r.n_candidates * sizeof(double))
    r.least_stride = other.least_stride


cdef void arrange(Relaxation* r, bint listed_only) noexcept nogil:
    """Rebuild `order` from `status`."""
    cdef intp j, count = 0
    cdef int8_t wanted
    r.n_left_out = 0
    for wanted in range(OPEN, CLOSED, -1):
        r.n_open = count
        for j in range(r.n_candidates):
            if r.status[j] != wanted:
                continue
            if listed_only and not r.lists.listed[j]:
                r.n_left_out += 1
            else:
                r.order[count] = j
                count += 1
    r.n_ordered = count


cdef inline bint is_decided(const Relaxation* r) noexcept nogil:
    """Whether one solution is left, the first k of `order`."""
    return r.n_open == r.k or (r.n_ordered == r.k and r.n_left_out == 0)


cdef inline bint is_settled(const Relaxation* r) noexcept nogil:
    return r.bound >= r.best.cutoff or is_decided(r)


cdef void compute_gains(void* job, intp task, Worker* worker) noexcept nogil:
    cdef Relaxation* r = <Relaxation*>job
    cdef intp position, first = task * <intp>CANDIDATES_PER_TASK
    for position in range(first, min(first + <intp>CANDIDATES_PER_TASK, r.n_ordered)):
        r.gains[r.order[position]] = gain_of(r.lists, r.order[position], r.trial)


cdef double lagrangian(Relaxation* r, const double* prices) noexcept nogil:
    """Choose the relaxed solution by `gains`. Returns its value, less all possible rounding."""
    cdef double paid = total(prices, r.n_points), gained = 0
    cdef intp position
    move_largest_to_front(r.order + r.n_open, r.n_ordered - r.n_open, r.gains, r.k - r.n_open)
    for position in range(r.k):
        gained += r.gains[r.order[position]]
    return paid - gained - r.best.rounding * (paid + gained)


cdef double evaluate(Relaxation* r) noexcept nogil:
    """The value of `trial` over the listed candidates, and its slope. Check the team after it."""
    cdef intp i, position, entries = 0, n_tasks = ceil_div(r.n_ordered, CANDIDATES_PER_TASK)
    cdef double value
    for position in range(r.n_ordered):
        entries += r.lists.lengths[r.order[position]]
    if r.in_task:
        for i in range(n_tasks):
            compute_gains(r, i, r.worker)
    else:
        run(r.worker.team, compute_gains, r, n_tasks, 0.4 * entries)
    value = lagrangian(r, r.trial)
    for i in range(r.n_points):
        r.slope[i] = r.lists.cap[i] > 0  # a point without weight needs no medoid
    for position in range(r.k):
        count_served(r.lists, r.order[position], r.trial, r.slope)
    r.work += entries + 12 * r.n_points + 40 * r.n_ordered + 500
    return value


cdef bint fix_by_gain(Relaxation* r, double value) noexcept nogil:
    """Decide every candidate whose other choice would lift `value` to the cutoff.

    Follows `lagrangian` over all candidates that are not closed. Returns whether `status` changed.
    """
    if value >= r.best.cutoff or is_decided(r):
        return False
    cdef double worst_in = INFINITY, best_out = r.gains[r.order[r.k]], flipped, gain
    # The root often passes an accepted gap by far; fixing against that would give the rest away.
    cdef double cutoff = r.best.cutoff if r.depth else cutoff_for(r.best, 0)
    cdef intp position
    cdef bint changed = False
    for position in range(r.n_open, r.k):
        worst_in = min(worst_in, r.gains[r.order[position]])
    for position in range(r.n_open, r.n_ordered):
        gain = r.gains[r.order[position]]
        flipped = value + (gain - best_out if position < r.k else worst_in - gain)
        if flipped >= cutoff:
            r.status[r.order[position]] = OPEN if position < r.k else CLOSED
            r.discarded = min(r.discarded, flipped)
            changed = True
    return changed


cdef inline double urgency(Relaxation* r, intp candidate, double share_kept) noexcept nogil:
    """The order in which to keep free candidates, where only a share of them can be kept.

    Those that were in use come first: dropping them makes the prices go round in circles. Then come
    some by lot, since in few dimensions those of most gain all lie in a few spots.
    """
    cdef double used = r.past_usage[candidate]
    if used > 0.003:
        return DBL_MAX * used
    if random_fraction(&r.seed) < 0.5 * share_kept:
        return DBL_MAX * 0.001
    return r.gains[candidate]
