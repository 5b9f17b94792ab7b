"""Keeping every point's nearest medoid while medoids come and go, and the classic covers."""

from cython.view cimport indirect_contiguous as by_row
from libc.math cimport INFINITY, NAN
from libc.stdint cimport int64_t

from cymedoids._core.assignment cimport find_nearest, reassign, settle_labels
from cymedoids._core.distance cimport MAX_TILE_ROWS, Panel, Tile, borrow_panel, distance_at
from cymedoids._core.runtime.platform cimport real
from cymedoids._core.runtime.team cimport memory_mark, release, release_since, report
from cymedoids._core.runtime.views cimport (
    address,
    copy,
    fill,
    flag,
    new_doubles,
    new_flags,
    new_indices,
    new_zeros,
    view,
)
from cymedoids._core.source.base cimport all_candidates, is_eligible, picks_of
from cymedoids._core.tiles cimport fetch, plan_scan, scan_columns

cdef enum:
    SMALLEST_BATCH = 16

# Farthest-first traversal (Gonzalez 1985) takes a pass over the data for each medoid. Here a pass
# serves a batch of points that are nearly as far as the farthest.
cdef double NEARLY = 0.85

cdef struct Tally:
    double* gains  # by candidate: the points beyond the radius that it would cover
    double radius
    double change  # for each point that is scanned


cdef Plan open_plan(Team* team, const Source* source, intp* labels) noexcept nogil:
    cdef double[::1] costs = new_doubles(team, source.n_points)
    fill(costs, INFINITY)
    return Plan(
        source, address(new_indices(team, source.n_candidates)), 0, labels, address(costs),
        loss=INFINITY, radius=INFINITY, farthest=0, work=0,
    )


cdef void follow(Team* team, Plan* plan, const intp[::1] medoids) noexcept nogil:
    """Take these medoids. It costs little where they agree with the old ones, place by place."""
    cdef intp n = plan.source.n_points, k = medoids.shape[0], n_moved = 0, c, point
    cdef intp[::1] labels = view(plan.labels, n)
    cdef double[::1] costs = view(plan.costs, n)
    cdef flag[::1] moved = new_flags(team, k)
    if team.status or k == 0:
        return
    for c in range(k):
        moved[c] = c >= plan.k or medoids[c] != plan.medoids[c]
    if k < plan.k:  # the points of the clusters that are gone must look afresh, as if they moved
        moved[k - 1] = True
        for point in range(n):
            labels[point] = min(labels[point], k - 1)
    for c in range(k):
        n_moved += moved[c]
    if n_moved:
        reassign(team, plan.source, picks_of(medoids), moved, labels, costs)
    release(team, address(moved))
    plan.k = 0 if team.status else k
    if team.status:
        return
    copy(view(plan.medoids, k), medoids)
    plan.loss, plan.radius = settle_labels(plan.source, picks_of(medoids), labels, costs), 0
    for point in range(n):
        if is_beyond(plan, point, plan.radius):
            plan.radius, plan.farthest = costs[point], point
    plan.work += <double>n * min(k, 2 * n_moved)


cdef intp find_far_points(const Plan* plan, double radius, intp[::1] far) noexcept nogil:
    """Of the points beyond the radius, the farthest of each of `len(far)` interleaved shares."""
    cdef intp n_seen = 0, share = 0, point
    for point in range(plan.source.n_points):
        if is_beyond(plan, point, radius):
            if n_seen < far.shape[0] or plan.costs[point] > plan.costs[far[share]]:
                far[share] = point
            n_seen += 1
            share = 0 if share + 1 == far.shape[0] else share + 1
    return min(n_seen, far.shape[0])


cdef intp[::1] list_eligible(Team* team, const Source* source) noexcept nogil:
    cdef intp[::1] eligible = new_indices(team, source.n_candidates)
    cdef intp count = 0, candidate
    for candidate in range(eligible.shape[0]):
        eligible[count] = candidate
        count += is_eligible(source, candidate)
    return eligible[:count]


cdef void find_sites(
    Team* team, const Source* source, const intp[::1] eligible, const intp[::1] points,
    intp[::1] sites, double[::1] costs,
) noexcept nogil:
    """Each point's nearest eligible candidate."""
    cdef intp p
    if source.same_points and source.eligible == NULL:
        copy(sites, points)
        fill(costs, 0)
        return
    find_nearest(team, source, picks_of(points), picks_of(eligible), sites, costs)
    if not team.status:
        for p in range(points.shape[0]):
            sites[p] = eligible[sites[p]]
            if source.same_points and is_eligible(source, points[p]):
                sites[p], costs[p] = points[p], 0


cdef intp serve_farthest(
    Team* team, const Plan* plan, const intp[::1] far, const intp[::1] sites,
    const double[::1] offers, double radius, intp[::1] chosen,
) noexcept nogil:
    """Farthest-first among the far points, each of which has its best site and its offer."""
    cdef double[MAX_TILE_ROWS] costs
    cdef double least = -1
    cdef intp n_chosen = 0, farthest, p
    cdef Panel panel = borrow_panel(team.caller, plan.source, picks_of(sites))
    cdef Tile tile
    if not fetch(team.caller, plan.source, picks_of(far), &panel, 0, sites.shape[0], &tile):
        return 0
    for p in range(far.shape[0]):
        costs[p] = plan.costs[far[p]]
    while n_chosen < chosen.shape[0]:
        farthest = -1
        for p in range(far.shape[0]):
            if costs[p] > max(radius, offers[p]) and (farthest < 0 or costs[p] > costs[farthest]):
                farthest = p
        if farthest < 0 or costs[farthest] < least:
            break
        least = max(least, NEARLY * costs[farthest])
        chosen[n_chosen], costs[farthest] = sites[farthest], 0
        n_chosen += 1
        for p in range(far.shape[0]):
            costs[p] = 0 if sites[p] == sites[farthest] else min(
                costs[p], distance_at(&tile, p, farthest)
            )
    return n_chosen


cdef void spread(Team* team, Plan* plan, intp most, double radius) noexcept nogil:
    """Give far points a medoid until there are `most`, none is beyond the radius or none helps."""
    cdef const Source* source = plan.source
    cdef int64_t mark = memory_mark(team)
    cdef intp[::1] eligible = list_eligible(team, source)
    cdef intp[::1] medoids = new_indices(team, source.n_candidates)
    cdef intp[::1] far = new_indices(team, MAX_TILE_ROWS), sites = new_indices(team, MAX_TILE_ROWS)
    cdef double[::1] offers = new_doubles(team, MAX_TILE_ROWS)
    cdef intp n_chosen = 1, n_far
    if team.status:
        return
    copy(medoids, view(plan.medoids, plan.k))
    while plan.k < most and plan.radius > radius and n_chosen > 0 and not team.status:
        report(team, "first cover", plan.k, 0, plan.radius if plan.k else NAN)
        n_far = find_far_points(plan, radius, far[:min(SMALLEST_BATCH + plan.k, far.shape[0])])
        find_sites(team, source, eligible, far[:n_far], sites, offers)
        n_chosen = 0 if team.status else serve_farthest(
            team, plan, far[:n_far], sites[:n_far], offers, radius, medoids[plan.k:most]
        )
        follow(team, plan, medoids[:plan.k + n_chosen])
    release_since(team, mark)


cdef void tally(void* job, Tile* tile, const real[::by_row, ::1] distances) noexcept nogil:
    cdef const Tally* each = <Tally*>job
    cdef double[::1] gains = view(each.gains + tile.first_column, distances.shape[1])
    cdef double radius = each.radius, change = each.change
    cdef intp point, candidate
    for point in range(distances.shape[0]):
        for candidate in range(distances.shape[1]):
            gains[candidate] += change if distances[point, candidate] <= radius else 0


cdef void cover_greedily(Team* team, Plan* plan, intp most, double radius) noexcept nogil:
    """Add the candidate that covers the most points anew, until all are or there are `most`.

    It takes two passes over all the pairs, but no graph.
    """
    cdef const Source* source = plan.source
    cdef int64_t mark = memory_mark(team)
    cdef intp[::1] medoids = new_indices(team, most), changed = new_indices(team, source.n_points)
    cdef flag[::1] counted = new_flags(team, source.n_points)
    cdef double[::1] gains = new_zeros(team, source.n_candidates)
    cdef Tally job = Tally(address(gains), radius, 1)
    cdef intp n_changed, best, point, candidate
    while plan.k < most and plan.radius > radius and not team.status:
        n_changed, best = 0, 0
        for point in range(source.n_points):
            if counted[point] != is_beyond(plan, point, radius):
                counted[point], changed[n_changed] = not counted[point], point
                n_changed += 1
        scan_columns(
            team,
            plan_scan(
                source, picks_of(changed[:n_changed]), all_candidates(source),
                tally[float], tally[double], &job,
            ),
        )
        job.change = -1
        for candidate in range(source.n_candidates):
            gains[candidate] *= is_eligible(source, candidate)
            best = candidate if gains[candidate] > gains[best] else best
        if gains[best] <= 0:
            break
        copy(medoids, view(plan.medoids, plan.k))
        medoids[plan.k], gains[best] = best, 0
        follow(team, plan, medoids[:plan.k + 1])
    release_since(team, mark)
