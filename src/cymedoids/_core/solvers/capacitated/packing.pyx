"""From an assignment that splits some demands to one of whole points within the limits.

That is the generalized assignment problem, which is NP-hard. A local search shifts a point, or
shifts one and ejects another from its new cluster. It may break a limit at a penalty, which rises
for that cluster until the limit holds, and falls whenever all hold. Only the options that the
prices show to be cheap are tried, so the search does not grow with the number of points.
"""

from libc.math cimport INFINITY, fabs
from libc.stdint cimport int64_t

from cymedoids._core.runtime.ordering cimport Groups, Ranked, group_by, members_of, tie_width
from cymedoids._core.runtime.rng cimport random_fraction
from cymedoids._core.runtime.team cimport allocate, memory_mark, release, release_since, stopped
from cymedoids._core.runtime.views cimport (
    address,
    copy,
    flag,
    new_counts,
    new_doubles,
    new_flags,
    new_indices,
    new_zeros,
    view,
    view_2d,
)
from cymedoids._core.simd.table cimport Picks
from cymedoids._core.solvers.capacitated.limits cimport violation
from cymedoids._core.solvers.sample.ranking cimport put_in_place

cdef enum:
    OPTIONS_A_CLUSTER = 32  # times the effort
    DESCENTS = 40           # after the first that ends within the limits
    FRUITLESS_DESCENTS = 200

cdef double PENALTY_RISE = 0.5  # at most; the share is drawn, so that the search does not cycle
cdef double PENALTY_FALL = 0.5
cdef double MOVE_NANOSECONDS = 4
cdef double COST_NANOSECONDS = 1.5
# No descent starts after so many nominal nanoseconds.
cdef double ALLOWANCE = 5e7
cdef double ALLOWANCE_A_CLUSTER = 2e6

cdef struct Option:
    intp point
    intp cluster
    double cost
    double demand

cdef struct Packing:
    Allotment* allotment
    Option* options
    intp n_options
    double* loads
    double* penalties  # by cluster, for a unit of violation
    double* fines      # by cluster: the penalty times the violation
    intp* touched      # by cluster: the last sweep that changed it
    intp sweep
    double loss        # less that of the start


cdef inline Option option_of(const Allotment* allotment, intp point, intp c) noexcept nogil:
    cdef double cost = allotment.costs[point * allotment.n_clusters + c]
    return Option(point, c, cost, allotment.demands[point])


cdef inline double present_cost(const Allotment* allotment, intp point) noexcept nogil:
    return allotment.costs[point * allotment.n_clusters + allotment.labels[point]]


cdef double choose_options(Team* team, Packing* packing, double margin, intp width) noexcept nogil:
    """Each cluster's cheapest ways out, and back. Returns their mean reduced cost a unit."""
    cdef const Allotment* allotment = packing.allotment
    cdef intp n = allotment.n_points, k = allotment.n_clusters, point, own, c, p, count, n_ways = 0
    cdef const double[:, ::1] costs = view_2d(allotment.costs, n, k)
    cdef const double[::1] prices = view(allotment.prices, k)
    cdef Groups clusters = group_by(team, view(allotment.labels, n), k)
    cdef Ranked* ways = <Ranked*>allocate(team, 2 * width, sizeof(Ranked))
    cdef flag[::1] can_return = new_flags(team, n)
    cdef double total = 0, cutoff, demand, priced, reduced
    packing.options = <Option*>allocate(team, min(2 * width, n) * k, sizeof(Option))
    if team.status:
        return 0
    for own in range(k):
        count, cutoff = 0, INFINITY
        for p in range(clusters.starts[own], clusters.starts[own + 1]):
            point = clusters.members[p]
            demand = allotment.demands[point]
            if allotment.pinned[point] or demand == 0:
                continue
            priced = costs[point, own] + demand * prices[own]
            for c in range(k):
                reduced = costs[point, c] + demand * prices[c] - priced
                if reduced < min(margin, cutoff * demand) and c != own:
                    ways[count] = Ranked(reduced / demand, point * k + c)
                    count += 1
                    if count == 2 * width:
                        put_in_place(ways, count, width)
                        count, cutoff = width, ways[width].key
        if count > width:
            put_in_place(ways, count, width)
        for p in range(min(count, width)):
            point = ways[p].index // k
            packing.options[packing.n_options] = option_of(allotment, point, ways[p].index % k)
            packing.n_options += 1
            total, n_ways = total + ways[p].key, n_ways + 1
            if not can_return[point]:
                packing.options[packing.n_options] = option_of(allotment, point, own)
                packing.n_options += 1
                can_return[point] = True
    return total / max(n_ways, 1)


cdef inline double extra_fine(const Packing* packing, intp c, double change) noexcept nogil:
    cdef const Allotment* allotment = packing.allotment
    cdef double excess = violation(packing.loads[c] + change, allotment.least, allotment.most[c])
    return packing.penalties[c] * excess - packing.fines[c]


cdef inline void change_load(Packing* packing, intp c, double change) noexcept nogil:
    packing.fines[c] = 0
    packing.fines[c] = extra_fine(packing, c, change)
    packing.loads[c] += change
    packing.touched[c] = packing.sweep


cdef void take(Packing* packing, const Option* option) noexcept nogil:
    cdef intp* label = &packing.allotment.labels[option.point]
    packing.loss += option.cost - present_cost(packing.allotment, option.point)
    change_load(packing, label[0], -option.demand)
    change_load(packing, option.cluster, option.demand)
    label[0] = option.cluster


cdef bint try_option(Packing* packing, const Option* option, Picks ways_out) noexcept nogil:
    """Take it if that pays, alone or with the best of the ways out of its cluster."""
    cdef Allotment* allotment = packing.allotment
    cdef intp origin = allotment.labels[option.point], target = option.cluster, p
    cdef double shift = option.cost - present_cost(allotment, option.point)
    cdef double leaving = extra_fine(packing, origin, -option.demand), change
    cdef double arriving = extra_fine(packing, target, option.demand)
    cdef double least = min(shift + leaving + arriving, 0.0)
    cdef double noise = option.cost + fabs(shift) + fabs(leaving) + fabs(arriving)
    cdef const Option* ejection = NULL
    cdef const Option* other
    for p in range(ways_out.count):
        other = &packing.options[ways_out.listed[p]]
        if other.cluster == target or allotment.labels[other.point] != target:
            continue
        change = shift + other.cost - present_cost(allotment, other.point)
        change += extra_fine(packing, target, option.demand - other.demand)
        if other.cluster == origin:
            change += extra_fine(packing, origin, other.demand - option.demand)
        else:
            change += leaving + extra_fine(packing, other.cluster, other.demand)
        if change < least:
            least, ejection = change, other
    allotment.work += MOVE_NANOSECONDS * (ways_out.count + 3)
    noise += packing.penalties[origin] * packing.loads[origin]
    noise += packing.penalties[target] * packing.loads[target]
    if ejection != NULL:
        noise += packing.penalties[ejection.cluster] * packing.loads[ejection.cluster]
    if least >= -tie_width(noise):
        return False
    take(packing, option)
    if ejection != NULL:
        take(packing, ejection)
    return True


cdef void descend(Team* team, Packing* packing, intp[::1] origins) noexcept nogil:
    """Sweep over the options of the clusters that changed, until none pays."""
    cdef const intp[::1] labels = view(packing.allotment.labels, packing.allotment.n_points)
    cdef const Option* option
    cdef bint improved = True
    cdef Groups ways_out
    cdef intp p, origin
    while improved and not stopped(team.caller):
        for p in range(packing.n_options):
            origins[p] = labels[packing.options[p].point]
        ways_out = group_by(team, origins, packing.allotment.n_clusters)
        if team.status:
            return
        packing.sweep, improved = packing.sweep + 1, False
        packing.allotment.work += 2 * MOVE_NANOSECONDS * packing.n_options
        for p in range(packing.n_options):
            option = &packing.options[p]
            origin = labels[option.point]
            if origin != option.cluster and (
                max(packing.touched[origin], packing.touched[option.cluster]) >= packing.sweep - 1
            ):
                improved |= try_option(packing, option, members_of(ways_out, option.cluster))
        release(team, ways_out.members)


cdef bint adapt_penalties(Packing* packing, uint64_t* seed) noexcept nogil:
    """Returns whether all the limits hold."""
    cdef intp k = packing.allotment.n_clusters, c
    cdef bint holds = True
    for c in range(k):
        holds &= packing.fines[c] == 0
    for c in range(k):
        if holds:
            packing.penalties[c] *= 1 - PENALTY_FALL * random_fraction(seed)
        elif packing.fines[c] > 0:
            packing.penalties[c] *= 1 + PENALTY_RISE * (1 + random_fraction(seed))
        else:
            continue
        change_load(packing, c, 0)
    return holds


cdef bint pack(
    Team* team, Allotment* allotment, double margin, intp effort, uint64_t* seed
) noexcept nogil:
    """Carry on from `transport`, in search of a loss less than `margin` above its bound.

    Returns whether it found labels within the limits, and if not leaves the labels as they were.
    """
    cdef int64_t mark = memory_mark(team)
    cdef intp n = allotment.n_points, k = allotment.n_clusters, point, c, p
    cdef intp[::1] labels = view(allotment.labels, n)
    cdef Packing packing = Packing(
        allotment, NULL, 0, address(new_zeros(team, k)), address(new_doubles(team, k)),
        address(new_doubles(team, k)), address(new_counts(team, k)), 0, 0,
    )
    cdef double typical = choose_options(team, &packing, margin, OPTIONS_A_CLUSTER * effort)
    cdef intp[::1] origins = new_indices(team, packing.n_options)
    cdef intp[::1] best_labels = new_indices(team, packing.n_options)
    cdef intp descents_left = FRUITLESS_DESCENTS if margin == INFINITY else DESCENTS
    cdef double best = INFINITY
    if team.status:
        return False
    allotment.work += COST_NANOSECONDS * n * k
    for point in range(n):
        packing.loads[labels[point]] += allotment.demands[point]
    for c in range(k):
        packing.penalties[c] = fabs(allotment.prices[c]) + (typical if typical > 0 else 1)
        change_load(&packing, c, 0)
    for p in range(packing.n_options):
        best_labels[p] = labels[packing.options[p].point]

    cdef double end = allotment.work + ALLOWANCE + ALLOWANCE_A_CLUSTER * k
    while descents_left > 0 and allotment.work < end and not team.status:
        descend(team, &packing, origins)
        descents_left -= 1
        if adapt_penalties(&packing, seed) and packing.loss < best:
            best, descents_left = packing.loss, min(descents_left, <intp>DESCENTS)
            copy(view(allotment.loads, k), view(packing.loads, k))
            for p in range(packing.n_options):
                best_labels[p] = labels[packing.options[p].point]
    for p in range(packing.n_options):
        labels[packing.options[p].point] = best_labels[p]
    release_since(team, mark)
    return best < INFINITY
