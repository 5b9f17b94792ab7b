"""Raising the bound: the volume algorithm (Barahona and Anbil 2000), with a stride for each point.

A stride grows while the point's slope keeps its sign and shrinks when it turns, so that dense
clusters and remote outliers converge together. The constants were tuned on the OR-Library and
TSPLIB instances; they decide how fast the bound rises, never whether it holds.
"""

from libc.math cimport sqrt
from libc.stdint cimport int64_t

from cymedoids._core.runtime.team cimport allocate, memory_mark, release_since, stopped
from cymedoids._core.runtime.views cimport address, copy, new_doubles, new_indices, new_zeros
from cymedoids._core.simd.table cimport listing, span
from cymedoids._core.solvers.exact.relaxation cimport (
    arrange,
    by_candidate,
    by_point,
    evaluate,
    fix_by_gain,
    free_candidates,
    is_settled,
    largest_to_front,
    urgency,
)
from cymedoids._core.solvers.nearest_two cimport find_nearest_two
from cymedoids._core.solvers.swap.solution cimport NearestTwo
from cymedoids._core.source.base cimport Source, weight_of

# A point's lead is how much nearer its medoid is than the second nearest.
cdef double PRICED_LEAD = 0.3      # the share of it that a first price includes
cdef double MARGIN_LEAD = 0.5      # and that its cap leaves above the price
cdef double USUAL_SHARE = 0.1      # of the median point's figures, so that none is zero
cdef double MOST_LEADS = 3         # of a cluster, relative to the mean cluster's loss
cdef double LEAST_STRIDE = 0.03    # of the first
cdef double LEAST_MARGIN = 1e-9    # of the price
cdef double GROWTH = 1.1           # of a stride or the step factor
cdef double STRIDE_SHRINKAGE = 0.9
cdef double FACTOR_SHRINKAGE = 0.66
cdef double LARGEST_FACTOR = 2     # beyond this, Polyak's steps diverge
cdef double LONGEST_STEP = 1e6
cdef double LEAST_MIX_SHARE = 0.1
cdef double SLOW_PROGRESS = 0.2
cdef double STEADIEST_MIX = 0.05
cdef intp KEPT_PER_MEDOID = 10     # candidates, in a round that leaves the others out
cdef intp KEPT_BESIDES = 100

cdef struct Products:
    double slope_slope
    double slope_direction
    double direction_direction


cdef double positive_median(const double[::1] values, intp[::1] room) noexcept nogil:
    """Zero if no value is positive."""
    cdef intp i, n_positive = 0
    for i in range(values.shape[0]):
        room[n_positive] = i
        n_positive += values[i] > 0
    largest_to_front(room[:n_positive], values, n_positive // 2)
    return values[room[n_positive // 2]] if n_positive else 0


cdef void start_prices(Team* team, Relaxation* r, double[::1] margins) noexcept nogil:
    """Start each price between the point's costs at its two nearest medoids.

    `margins` become how far above each price its cap is set.
    """
    cdef const Source* source = r.best.source
    cdef intp n = source.n_points, i
    cdef double[::1] least_stride = new_doubles(team, n)
    cdef int64_t mark = memory_mark(team)
    cdef NearestTwo* points = <NearestTwo*>allocate(team, n, sizeof(NearestTwo))
    cdef intp[::1] room = new_indices(team, n)
    cdef double[::1] costs = new_doubles(team, n), leads = new_doubles(team, n)
    cdef double[::1] cluster_leads = new_zeros(team, r.k)
    cdef double most = MOST_LEADS * r.best.loss / r.k, weight
    find_nearest_two(team, source, span(0, n), listing(r.best.medoids, r.k), points)
    if team.status:
        return
    # A remote cluster must not start with prices that dwarf the loss and its last digits.
    for i in range(n):
        weight = weight_of(source, i)
        costs[i], leads[i] = points[i].nearest, points[i].second - points[i].nearest
        leads[i] = min(leads[i], most / weight) if weight > 0 else 0
        cluster_leads[points[i].slot] += weight * leads[i]
    for i in range(n):
        leads[i] *= most / max(most, cluster_leads[points[i].slot])

    cdef double usual_cost = positive_median(costs, room)
    cdef double usual_lead = positive_median(leads, room) or usual_cost
    for i in range(n):
        weight = weight_of(source, i)
        r.prices[i] = weight * (costs[i] + PRICED_LEAD * leads[i])
        r.stride[i] = weight * (costs[i] + leads[i] + USUAL_SHARE * (usual_cost + usual_lead))
        least_stride[i] = LEAST_STRIDE * r.stride[i]
        margins[i] = weight * (MARGIN_LEAD * leads[i] + USUAL_SHARE * usual_lead)
        margins[i] = max(margins[i], LEAST_MARGIN * r.prices[i])
    r.least_stride = address(least_stride)
    release_since(team, mark)


cdef bint take_step(Relaxation* r, double value) noexcept nogil:
    """Set `trial` by Polyak's rule, which aims at the best known loss. False if nothing moves."""
    cdef const double[::1] caps = by_point(r, r.lists.caps), prices = by_point(r, r.prices)
    cdef const double[::1] direction = by_point(r, r.direction), stride = by_point(r, r.stride)
    cdef double[::1] trial = by_point(r, r.trial)
    cdef double norm = 0, step, move
    cdef intp i
    for i in range(r.n_points):
        move = direction[i] if prices[i] < caps[i] else min(direction[i], 0.0)
        norm += stride[i] * move * move
    if norm <= 0 or value >= r.best.loss:
        return False
    step = min(r.step_factor * (r.best.loss - value) / norm, LONGEST_STEP)
    for i in range(r.n_points):
        trial[i] = min(caps[i], max(0.0, prices[i] + step * stride[i] * direction[i]))
    return True


cdef Products adapt_strides(Relaxation* r) noexcept nogil:
    """Returns the inner products by the old strides, without points that press against caps."""
    cdef const double[::1] caps = by_point(r, r.lists.caps), trial = by_point(r, r.trial)
    cdef const double[::1] slope = by_point(r, r.slope), direction = by_point(r, r.direction)
    cdef const double[::1] least = by_point(r, r.least_stride)
    cdef double[::1] stride = by_point(r, r.stride)
    cdef double agreement, growth, most = r.best.loss, up = GROWTH, down = STRIDE_SHRINKAGE
    cdef Products sums = Products(0, 0, 0)
    cdef intp i
    for i in range(r.n_points):
        if not (trial[i] >= caps[i] and slope[i] > 0 and direction[i] > 0):
            sums.slope_slope += stride[i] * slope[i] * slope[i]
            sums.slope_direction += stride[i] * slope[i] * direction[i]
            sums.direction_direction += stride[i] * direction[i] * direction[i]
    for i in range(r.n_points):
        agreement = slope[i] * direction[i]
        growth = up if trial[i] < caps[i] else 1.0
        growth = growth if agreement > 0 else 1.0
        growth = down if agreement < 0 else growth
        stride[i] = min(most, max(least[i], stride[i] * growth))
    return sums


cdef double shortest_mix(Products sums, double most) noexcept nogil:
    """The share of the slope that gives the shortest direction, kept within a range."""
    cdef double spread = sums.slope_slope - 2 * sums.slope_direction + sums.direction_direction
    if spread <= 0:
        return most
    cdef double shortest = (sums.direction_direction - sums.slope_direction) / spread
    return min(most, max(LEAST_MIX_SHARE * most, shortest))


cdef void blend(Relaxation* r, double mix) noexcept nogil:
    """Move the running means toward the last relaxed solution."""
    cdef const double[::1] slope = by_point(r, r.slope)
    cdef double[::1] direction = by_point(r, r.direction), usage = by_candidate(r, r.usage)
    cdef intp i, position
    for i in range(r.n_points):
        direction[i] += mix * (slope[i] - direction[i])
    for position in range(r.n_open, r.n_ordered):
        usage[r.order[position]] += mix * ((position < r.k) - usage[r.order[position]])


cdef void draw_conclusions(Relaxation* r, double value) noexcept nogil:
    """A value proves something only if no candidate was left out of it."""
    if r.n_left_out == 0:
        r.bound = max(r.bound, value)
        if fix_by_gain(r, value):
            arrange(r, True)


cdef double evaluate_prices(Relaxation* r) noexcept nogil:
    copy(by_point(r, r.trial), by_point(r, r.prices))
    return evaluate(r)


cdef bint narrow(Relaxation* r) noexcept nogil:
    """Leave out the candidates that are far from being chosen, if they are the majority."""
    cdef intp[::1] free = free_candidates(r)
    cdef intp kept = KEPT_PER_MEDOID * (r.k - r.n_open) + KEPT_BESIDES, p
    if free.shape[0] < 2 * kept:
        return False
    for p in range(free.shape[0]):
        r.urgencies[free[p]] = urgency(r, free[p], <double>kept / free.shape[0])
    largest_to_front(free, by_candidate(r, r.urgencies), kept)
    r.n_left_out += free.shape[0] - kept
    r.n_ordered = r.n_open + kept
    return True


cdef void take_steps(Relaxation* r, const Pace* pace, double reached) noexcept nogil:
    """Move `prices`, whose value is `reached`, uphill."""
    cdef intp fruitless = 0, _
    cdef double value, memory = pace.mix / r.mix  # a longer mean turns more slowly
    cdef Products sums
    cdef bint feasible
    for _ in range(<intp>(pace.steps * sqrt(memory))):
        if is_settled(r) or not take_step(r, reached):
            return
        value = evaluate(r)
        if stopped(r.worker):
            return
        sums = adapt_strides(r)
        feasible = sums.slope_slope == 0  # each point is served once: no step can do better
        blend(r, 1 if feasible else shortest_mix(sums, r.mix))
        if value > reached:
            reached, fruitless = value, 0
            copy(by_point(r, r.prices), by_point(r, r.trial))
            if sums.slope_direction >= 0:
                r.step_factor = min(LARGEST_FACTOR, GROWTH * r.step_factor)
        else:
            fruitless += 1
            if fruitless % <intp>(pace.patience * memory) == 0:
                r.step_factor *= FACTOR_SHRINKAGE
        draw_conclusions(r, value)


cdef void ascend(Relaxation* r, const Pace* pace) noexcept nogil:
    """One round of steps, over the listed candidates. Check the team after it."""
    cdef double value = evaluate_prices(r)
    cdef intp j
    if stopped(r.worker):
        return
    r.step_factor = max(r.step_factor, pace.least_factor)
    blend(r, 1)
    draw_conclusions(r, value)
    cdef bint narrowed = not is_settled(r) and narrow(r)
    take_steps(r, pace, value)
    if narrowed:
        arrange(r, True)
        value = evaluate_prices(r)
        if not stopped(r.worker):
            draw_conclusions(r, value)
    for j in range(r.n_candidates):
        r.past_usage[j] = max(r.past_usage[j] / 2, r.usage[j])


cdef void steady_if_slow(Relaxation* r, double earlier, const Pace* pace) noexcept nogil:
    """After a slow round, average over more slopes, which dense data in few dimensions needs."""
    if r.bound - earlier < SLOW_PROGRESS * (r.best.loss - r.bound) and r.mix > STEADIEST_MIX:
        r.mix /= 2
        r.step_factor = max(r.step_factor, pace.first_factor)
