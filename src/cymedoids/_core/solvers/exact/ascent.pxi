# Raising the bound: the volume algorithm (Barahona and Anbil 2000), with a stride for each point.
#
# A stride grows while the point's slope keeps its sign and shrinks when it turns, so that dense
# clusters and remote outliers converge together.

cdef struct Pace:
    intp steps          # in a round
    intp patience       # fruitless steps before the step factor falls
    double mix          # at first
    double first_factor
    double least_factor
    double least_progress  # a round that closes less of the gap than this has stalled

cdef Pace ROOT_PACE = Pace(
    steps=40, patience=7, mix=0.3, first_factor=0.1, least_factor=0.02, least_progress=0.05
)
cdef Pace NODE_PACE = Pace(
    steps=25, patience=5, mix=0.2, first_factor=0.3, least_factor=0.001, least_progress=0.4
)
cdef Pace DIVE_PACE = Pace(
    steps=25, patience=5, mix=0.2, first_factor=0.1, least_factor=0.1, least_progress=0
)


cdef inline void set_pace(Relaxation* r, const Pace* pace) noexcept nogil:
    r.step_factor, r.mix = pace.first_factor, pace.mix


cdef bint take_step(Relaxation* r, double value) noexcept nogil:
    """Set `trial` by Polyak's rule, which aims at the best known loss. False if nothing moves."""
    cdef const double* cap = r.lists.cap
    cdef const double* prices = r.prices
    cdef const double* direction = r.direction
    cdef const double* stride = r.stride
    cdef double* trial = r.trial
    cdef double norm = 0, step, move
    cdef intp i
    for i in range(r.n_points):
        move = direction[i] if prices[i] < cap[i] else min(direction[i], 0.0)
        norm += stride[i] * move * move
    if norm <= 0 or value >= r.best.loss:
        return False
    step = min(r.step_factor * (r.best.loss - value) / norm, 1e6)
    for i in range(r.n_points):
        trial[i] = min(cap[i], max(0.0, prices[i] + step * stride[i] * direction[i]))
    return True


cdef struct Products:
    double slope_slope
    double slope_direction
    double direction_direction


cdef Products multiply(const Relaxation* r) noexcept nogil:
    """Inner products by stride, without the points that only press against their caps."""
    cdef Products sums = Products(0, 0, 0)
    cdef double slope, direction
    cdef intp i
    for i in range(r.n_points):
        slope, direction = r.slope[i], r.direction[i]
        if r.trial[i] >= r.lists.cap[i] and slope > 0 and direction > 0:
            continue
        sums.slope_slope += r.stride[i] * slope * slope
        sums.slope_direction += r.stride[i] * slope * direction
        sums.direction_direction += r.stride[i] * direction * direction
    return sums


cdef double shortest_mix(Products sums, double most) noexcept nogil:
    """The share of the slope that gives the shortest direction, kept within a range."""
    cdef double spread = sums.slope_slope - 2 * sums.slope_direction + sums.direction_direction
    if spread <= 0:
        return most
    return min(most, max(0.1 * most, (sums.direction_direction - sums.slope_direction) / spread))


cdef void adapt_strides(Relaxation* r) noexcept nogil:
    cdef const double* cap = r.lists.cap
    cdef const double* trial = r.trial
    cdef const double* slope = r.slope
    cdef const double* direction = r.direction
    cdef const double* least = r.least_stride
    cdef double* stride = r.stride
    cdef double agreement, growth, most = r.best.loss
    cdef intp i
    for i in range(r.n_points):
        agreement = slope[i] * direction[i]
        growth = 1.1 if trial[i] < cap[i] else 1.0
        growth = growth if agreement > 0 else 1.0
        growth = 0.9 if agreement < 0 else growth
        stride[i] = min(most, max(least[i], stride[i] * growth))


cdef void blend(Relaxation* r, double mix) noexcept nogil:
    """Move the running means toward the last relaxed solution."""
    cdef const double* slope = r.slope
    cdef double* direction = r.direction
    cdef intp i, position
    for i in range(r.n_points):
        direction[i] += mix * (slope[i] - direction[i])
    for position in range(r.n_open, r.n_ordered):
        r.usage[r.order[position]] += mix * ((position < r.k) - r.usage[r.order[position]])


cdef void draw_conclusions(Relaxation* r, double value) noexcept nogil:
    """A value proves something only if no candidate was left out of it."""
    if r.n_left_out == 0:
        r.bound = max(r.bound, value)
        if fix_by_gain(r, value):
            arrange(r, True)


cdef double evaluate_prices(Relaxation* r) noexcept nogil:
    memcpy(r.trial, r.prices, r.n_points * sizeof(double))
    return evaluate(r)


cdef bint narrow(Relaxation* r) noexcept nogil:
    """Leave out the candidates that are far from being chosen, if they are the majority."""
    cdef intp kept = 10 * (r.k - r.n_open) + 100, position, j
    if r.n_ordered - r.n_open < 2 * kept:
        return False
    for position in range(r.n_open, r.n_ordered):
        j = r.order[position]
        r.gains[j] = urgency(r, j, <double>kept / (r.n_ordered - r.n_open))
    move_largest_to_front(r.order + r.n_open, r.n_ordered - r.n_open, r.gains, kept)
    r.n_left_out += r.n_ordered - r.n_open - kept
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
        sums = multiply(r)
        adapt_strides(r)
        feasible = sums.slope_slope == 0  # each point is served once: no step can do better
        blend(r, 1 if feasible else shortest_mix(sums, r.mix))
        if value > reached:
            reached, fruitless = value, 0
            memcpy(r.prices, r.trial, r.n_points * sizeof(double))
            if sums.slope_direction >= 0:
                r.step_factor = min(2.0, 1.1 * r.step_factor)
        else:
            fruitless += 1
            if fruitless % <intp>(pace.patience * memory) == 0:
                r.step_factor *= 0.66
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


cdef inline bint has_stalled(const Relaxation* r, double earlier, const Pace* pace) noexcept nogil:
    return r.bound - earlier < pace.least_progress * (r.best.loss - r.bound)


cdef void steady_if_slow(Relaxation* r, double earlier, const Pace* pace) noexcept nogil:
    """After a slow round, average over more slopes, which dense data in few dimensions needs."""
    if r.bound - earlier < 0.2 * (r.best.loss - r.bound) and r.mix > 0.05:
        r.mix /= 2
        r.step_factor = max(r.step_factor, pace.first_factor)
