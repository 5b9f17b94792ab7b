"""The Lagrangian relaxation of "every point is served exactly once".

Give each point a price. A candidate's gain is the sum over points of max(price - cost, 0), less its
opening cost. For any prices, their sum less the k largest gains is a lower bound on the loss; where
k is free, less all the positive gains.
"""

from libc.float cimport DBL_MAX
from libc.stdint cimport int32_t
from libc.string cimport memset

from cymedoids._core.runtime.platform cimport ceil_div
from cymedoids._core.runtime.rng cimport random_fraction
from cymedoids._core.runtime.team cimport allocate_zeros, run
from cymedoids._core.runtime.views cimport address, copy, new_indices, new_zeros
from cymedoids._core.solvers.exact.lists cimport costs_of, points_of

cdef enum:
    CANDIDATES_PER_TASK = 32
    # Separate partial sums let the compiler vectorize without reordering.
    LANES = 8
    LIST_LANES = 4
    # The work of one evaluation beyond its list entries, in entries.
    POINT_WORK = 12
    CANDIDATE_WORK = 40
    CALL_WORK = 500

cdef double ENTRY_NANOSECONDS = 0.4
cdef double TRACE_OF_USAGE = 0.003  # what one use fades to in some eight rounds


cdef double total(const double[::1] values) noexcept nogil:
    cdef double sums[LANES]
    cdef intp count = values.shape[0], i, lane
    memset(sums, 0, sizeof(sums))
    for i in range(count // <intp>LANES):
        for lane in range(<intp>LANES):
            sums[lane] += values[i * <intp>LANES + lane]
    for i in range(count - count % <intp>LANES, count):
        sums[0] += values[i]
    for lane in range(1, <intp>LANES):
        sums[0] += sums[lane]
    return sums[0]


cdef void largest_to_front(intp[::1] indices, const double[::1] keys, intp wanted) noexcept nogil:
    """Quickselect: the `wanted` largest keys come first, and the next largest right after them."""
    cdef intp low = 0, high = indices.shape[0] - 1, left, right
    cdef double pivot
    while low <= wanted <= high and low < high:
        pivot, left, right = keys[indices[wanted]], low, high
        while left <= right:
            while keys[indices[left]] > pivot:
                left += 1
            while keys[indices[right]] < pivot:
                right -= 1
            if left <= right:
                indices[left], indices[right] = indices[right], indices[left]
                left += 1
                right -= 1
        if right < wanted:
            low = left
        if wanted < left:
            high = right


cdef void open_relaxation(
    Relaxation* r, Team* team, const CostLists* lists, const Incumbent* best
) noexcept nogil:
    cdef intp n = lists.n_points, m = lists.n_candidates
    memset(r, 0, sizeof(Relaxation))
    r.worker, r.lists, r.best = team.caller, lists, best
    r.n_points, r.n_candidates, r.k = n, m, best.n_medoids
    r.discarded = INFINITY
    r.status, r.order = <int8_t*>allocate_zeros(team, m, 1), address(new_indices(team, m))
    r.gains, r.urgencies = address(new_zeros(team, m)), address(new_zeros(team, m))
    r.usage, r.past_usage = address(new_zeros(team, m)), address(new_zeros(team, m))
    r.prices, r.trial = address(new_zeros(team, n)), address(new_zeros(team, n))
    r.slope, r.direction = address(new_zeros(team, n)), address(new_zeros(team, n))
    r.stride = address(new_zeros(team, n))


cdef void inherit(Relaxation* r, const Relaxation* other) noexcept nogil:
    """Take over what another relaxation has learnt about the points and the candidates."""
    copy(by_point(r, r.stride), by_point(r, other.stride))
    copy(by_candidate(r, r.past_usage), by_candidate(r, other.past_usage))
    r.least_stride = other.least_stride


cdef void arrange(Relaxation* r, bint listed_only) noexcept nogil:
    """Rebuild `order` from `status`."""
    cdef const int8_t[::1] status = by_candidate(r, r.status)
    cdef intp[::1] order = by_candidate(r, r.order)
    cdef intp j, count = 0
    cdef int8_t wanted
    r.n_left_out = 0
    for wanted in range(OPEN, CLOSED, -1):
        r.n_open = count
        for j in range(r.n_candidates):
            if status[j] != wanted:
                continue
            if listed_only and not r.lists.listed[j]:
                r.n_left_out += 1
            else:
                order[count] = j
                count += 1
    r.n_ordered = count
    if r.best.options.free_k:
        r.k = min(max(r.k, r.n_open), r.n_ordered)


cdef inline double gain_of(
    const int32_t[::1] points, const double[::1] costs, const double[::1] prices
) noexcept nogil:
    cdef intp length = points.shape[0], e = 0, lane
    cdef double sums[LIST_LANES]
    cdef double price
    memset(sums, 0, sizeof(sums))
    while e + <intp>LIST_LANES <= length:
        for lane in range(<intp>LIST_LANES):
            price = prices[points[e + lane]]
            sums[lane] += price - min(price, costs[e + lane])
        e += <intp>LIST_LANES
    for e in range(e, length):
        price = prices[points[e]]
        sums[0] += price - min(price, costs[e])
    return (sums[0] + sums[1]) + (sums[2] + sums[3])


cdef void compute_gains(void* job, intp task, Worker* worker) noexcept nogil:
    cdef Relaxation* r = <Relaxation*>job
    cdef intp position, j, first = task * <intp>CANDIDATES_PER_TASK
    for position in range(first, min(first + <intp>CANDIDATES_PER_TASK, r.n_ordered)):
        j = r.order[position]
        r.gains[j] = gain_of(points_of(r.lists, j), costs_of(r.lists, j), by_point(r, r.trial))
        r.gains[j] -= cost_to_open(r, j)


cdef double lagrangian(Relaxation* r, const double[::1] prices) noexcept nogil:
    """Choose the relaxed solution by `gains`. Returns its value, less all possible rounding."""
    cdef double paid = total(prices), gained = 0, opened = 0
    cdef intp position
    if r.best.options.free_k:
        r.k = r.n_open
        for position in range(r.n_open, r.n_ordered):
            r.k += r.gains[r.order[position]] > 0
    largest_to_front(free_candidates(r), by_candidate(r, r.gains), r.k - r.n_open)
    for position in range(r.k):
        gained += r.gains[r.order[position]]
        opened += cost_to_open(r, r.order[position])
    return paid - gained - r.best.rounding * (paid + gained + 2 * opened)


cdef double evaluate(Relaxation* r) noexcept nogil:
    """The value of `trial` over the listed candidates, and its slope. Check the team after it."""
    cdef const double[::1] prices = by_point(r, r.trial), caps = by_point(r, r.lists.caps), costs
    cdef const int32_t[::1] points
    cdef double[::1] unserved = by_point(r, r.slope)
    cdef intp i, position, entries = 0, n_tasks = ceil_div(r.n_ordered, CANDIDATES_PER_TASK)
    for position in range(r.n_ordered):
        entries += r.lists.lengths[r.order[position]]
    if r.in_task:
        for i in range(n_tasks):
            compute_gains(r, i, r.worker)
    else:
        run(r.worker.team, compute_gains, r, n_tasks, ENTRY_NANOSECONDS * entries)
    cdef double value = lagrangian(r, prices)
    for i in range(r.n_points):
        unserved[i] = caps[i] > 0  # a point without weight needs no medoid
    for position in range(r.k):
        points, costs = points_of(r.lists, r.order[position]), costs_of(r.lists, r.order[position])
        for i in range(points.shape[0]):
            unserved[points[i]] -= costs[i] < prices[points[i]]
    r.work += entries + POINT_WORK * r.n_points + CANDIDATE_WORK * r.n_ordered + CALL_WORK
    return value


cdef bint fix_by_gain(Relaxation* r, double value) noexcept nogil:
    """Decide every candidate whose other choice would lift `value` to the cutoff.

    Follows `lagrangian` over all candidates that are not closed. Returns whether `status` changed.
    """
    if value >= r.best.cutoff or is_decided(r):
        return False
    cdef const double[::1] gains = by_candidate(r, r.gains)
    cdef const intp[::1] order = by_candidate(r, r.order)
    cdef double worst_in = 0, best_out = 0, flipped, gain
    # The root often passes an accepted gap by far; fixing against that would give the rest away.
    cdef double cutoff = r.best.cutoff if r.depth else cutoff_for(r.best, 0)
    cdef intp position
    cdef bint changed = False
    if not r.best.options.free_k:  # then another candidate must take its place, or make room
        worst_in, best_out = INFINITY, gains[order[r.k]]
        for position in range(r.n_open, r.k):
            worst_in = min(worst_in, gains[order[position]])
    for position in range(r.n_open, r.n_ordered):
        gain = gains[order[position]]
        flipped = value + (gain - best_out if position < r.k else worst_in - gain)
        if flipped >= cutoff:
            r.status[order[position]] = OPEN if position < r.k else CLOSED
            r.discarded = min(r.discarded, flipped)
            changed = True
    return changed


cdef double urgency(Relaxation* r, intp candidate, double share_kept) noexcept nogil:
    """The order in which to keep free candidates, where only a share of them can be kept.

    Those that were in use come first: dropping them makes the prices go round in circles. Half the
    share then goes by lot, since in few dimensions those of most gain all lie in a few spots.
    """
    cdef double used = r.past_usage[candidate]
    if used > TRACE_OF_USAGE:
        return DBL_MAX * used
    if random_fraction(&r.seed) < 0.5 * share_kept:
        return DBL_MAX * TRACE_OF_USAGE / 2
    return r.gains[candidate]
