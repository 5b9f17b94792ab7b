"""Measuring points only against the medoids near them, under a true metric.

Each point has an anchor, at a known distance r. By the triangle inequality, a medoid within c × r
of the point is within (c + 1) × r of the anchor. So the points of one anchor and of similar r share
a short list of medoids, and make a dense patch with it. That pays in few dimensions, and wherever
groups lie apart.
"""

from cython.view cimport indirect_contiguous as by_row
from libc.float cimport FLT_EPSILON
from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int32_t, int64_t

from cymedoids._core.distance cimport Panel, Tile, open_panel
from cymedoids._core.runtime.ordering cimport Groups, group_by, members_of
from cymedoids._core.runtime.platform cimport ceil_div, real, round_up
from cymedoids._core.runtime.team cimport allocate, memory_mark, release, release_since, run
from cymedoids._core.runtime.views cimport address, fill, new_doubles, new_indices, view
from cymedoids._core.simd.dispatch cimport kernels
from cymedoids._core.simd.table cimport (
    COLUMN_STEP,
    JENSEN_SHANNON,
    SELECT_SLACK,
    SQUARES,
    Metric,
    part,
    pick,
    span,
)
from cymedoids._core.source.base cimport FEATURES, picks_of
from cymedoids._core.tiles cimport Scan, plan_scan, scan_in_task

cdef enum:
    TASK_POINTS = 4096
    N_RINGS = 6
    FEWEST_PATCH_POINTS = 32  # fewer would not pay for preparing their medoids

# The rings' radii, in units of the points' mean. The last holds the rest.
cdef double[<int>N_RINGS] RINGS = [1, 1.25, 1.6, 2.2, 3.5, INFINITY]
cdef double SLACK = 1e-4          # rounded distances obey the inequality only so far
cdef double VANISHING = 1e-17     # the square of a shorter distance may be flushed to zero
cdef double POINT_NANOSECONDS = 40

cdef struct Visit:
    const Nearby* nearby
    Source among  # from candidates to candidates
    Panel panel   # of the medoids
    const double* costs
    Groups groups
    const intp* task_anchors
    const intp* first_tasks  # by anchor


cdef bint has_patches(const Source* source) noexcept nogil:
    """The Jensen-Shannon distance is a root of a sum that cancels, so its error is not relative."""
    return source.kind == FEATURES and source.checked and (
        source.metric.kernel == SQUARES
        or (source.triangle and source.metric.kernel != JENSEN_SHANNON)
    )


cdef inline double length_of(const Source* source, double distance) noexcept nogil:
    return sqrt(distance) if source.metric.kernel == SQUARES else distance


cdef double limit_for(const Nearby* nearby, double length) noexcept nogil:
    """The distance from the anchor beyond which a medoid is of no use to a point this far out."""
    cdef const Metric* metric = &nearby.source.metric
    length = (nearby.reach + 1) * length * (1 + SLACK + 2 * FLT_EPSILON * metric.width) + VANISHING
    return length * length if metric.kernel == SQUARES else length


cdef Source among_candidates(const Source* source) noexcept nogil:
    cdef Source result = source[0]
    result.points, result.point_ids = source.candidates, source.candidate_ids
    result.n_points, result.weights = source.n_candidates, NULL
    return result


cdef void copy_row(void* job, Tile* tile, const real[::by_row, ::1] distances) noexcept nogil:
    cdef double[::1] out = view(<double*>job, distances.shape[1])
    cdef intp column
    for column in range(distances.shape[1]):
        out[column] = distances[0, column]


cdef void measure_from(
    Worker* worker, const Source* among, intp anchor, Picks medoids, const Panel* panel,
    double[::1] out,
) noexcept nogil:
    cdef Scan scan = plan_scan(
        among, span(anchor, 1), medoids, copy_row[float], copy_row[double], address(out)
    )
    scan.panel = panel
    scan_in_task(worker, scan)


cdef intp count_anchors(intp k) noexcept nogil:
    return round_up(<intp>(2 * sqrt(k)), COLUMN_STEP)


cdef Picks choose_anchors(Team* team, const Source* source, Picks medoids) noexcept nogil:
    """Half go where the medoids are dense, and half to the farthest. The memory is the team's."""
    cdef intp k = medoids.count, count = count_anchors(k), farthest = 0, a, slot
    cdef intp[::1] anchors = new_indices(team, count)
    cdef double[::1] row = new_doubles(team, k), gaps = new_doubles(team, k)
    cdef Source among = among_candidates(source)
    cdef Panel panel = open_panel(team, &among, medoids)
    fill(gaps, INFINITY)
    for a in range(count):
        if team.status:
            break
        anchors[a] = pick(medoids, 2 * a * k // count if 2 * a < count else farthest)
        measure_from(team.caller, &among, anchors[a], medoids, &panel, row)
        for slot in range(k):
            gaps[slot] = min(gaps[slot], row[slot])
        for slot in range(k):
            farthest = slot if gaps[slot] > gaps[farthest] else farthest
    return picks_of(anchors)


cdef double mean_patch_width(
    Team* team, Nearby nearby, const intp[::1] homes, const double[::1] costs
) noexcept nogil:
    """For a few points, as a trial."""
    cdef intp k = nearby.medoids.count, total = 0, p, slot
    cdef double[::1] row = new_doubles(team, k)
    cdef Source among = among_candidates(nearby.source)
    cdef Panel panel = open_panel(team, &among, nearby.medoids)
    cdef double limit
    for p in range(homes.shape[0]):
        if team.status:
            break
        measure_from(
            team.caller, &among, pick(nearby.anchors, homes[p]), nearby.medoids, &panel, row
        )
        limit = limit_for(&nearby, RINGS[1] * length_of(&among, costs[p]))
        for slot in range(k):
            total += row[slot] <= limit
    return <double>total / homes.shape[0]


cdef void sort_into_rings(
    const Visit* visit, Picks members, intp[::1] rings, intp[::1] positions,
    intp* ends, double* radii,
) noexcept nogil:
    """Ring r has the positions up to ends[r], which are within radii[r] of the anchor."""
    cdef const Source* source = visit.nearby.source
    cdef const double[::1] costs = view(visit.costs, visit.nearby.points.count)
    cdef double bounds[N_RINGS]
    cdef double total = 0, largest = 0, cost
    cdef intp start = 0, p, r, ring
    for p in range(members.count):
        total += costs[pick(members, p)]
        largest = max(largest, costs[pick(members, p)])
    for r in range(N_RINGS):
        bounds[r] = total / members.count * RINGS[r] ** (1 + (source.metric.kernel == SQUARES))
        bounds[r] = bounds[r] if bounds[r] < largest else largest
        ends[r], radii[r] = 0, length_of(source, bounds[r])
    for p in range(members.count):
        cost, ring = costs[pick(members, p)], 0
        for r in range(N_RINGS):
            ring += cost > bounds[r]
        rings[p] = ring
        ends[ring] += 1
    for r in range(N_RINGS):
        ends[r], start = start, start + ends[r]
    for p in range(members.count):
        positions[ends[rings[p]]] = pick(members, p)
        ends[rings[p]] += 1


cdef void visit_share(void* context, intp task, Worker* worker) noexcept nogil:
    """A ring joins the next if it is small, or if that needs no more lanes."""
    cdef const Visit* visit = <Visit*>context
    cdef const Nearby* nearby = visit.nearby
    cdef Team* team = worker.team
    cdef intp k = nearby.medoids.count, home = visit.task_anchors[task], first = 0, r, p, width
    cdef Picks members = part(
        members_of(visit.groups, home), (task - visit.first_tasks[home]) * TASK_POINTS, TASK_POINTS
    )
    cdef intp n = members.count
    cdef intp[::1] room = new_indices(team, 3 * n + 2 * k)
    cdef double[::1] row = new_doubles(team, k)
    cdef int32_t* near = <int32_t*>allocate(team, k + SELECT_SLACK, sizeof(int32_t))
    cdef intp ends[N_RINGS]
    cdef intp lanes[N_RINGS]
    cdef double radii[N_RINGS]
    cdef double limits[N_RINGS]
    cdef double least = 0
    if team.status:
        return
    cdef intp[::1] positions = room[:n], points = room[n:2 * n], rings = room[2 * n:3 * n]
    cdef intp[::1] slots = room[3 * n:3 * n + k], medoids = room[3 * n + k:]
    measure_from(
        worker, &visit.among, pick(nearby.anchors, home), nearby.medoids, &visit.panel, row
    )
    if team.status:
        return
    if nearby.wants_few:
        least = kernels.eighth_bound(&row[0], False, k)
    sort_into_rings(visit, members, rings, positions, ends, radii)
    for p in range(n):
        points[p] = pick(nearby.points, positions[p])
    for r in range(N_RINGS):
        limits[r] = max(limit_for(nearby, radii[r]), least)
        lanes[r] = round_up(kernels.select(&row[0], False, k, limits[r], near), COLUMN_STEP)
    for r in range(N_RINGS):
        if ends[r] == first or r + 1 < N_RINGS and ends[r] < n and (
            ends[r] - first < FEWEST_PATCH_POINTS or lanes[r] == lanes[r + 1]
        ):
            continue
        width = kernels.select(&row[0], False, k, limits[r], near)
        for p in range(width):
            slots[p], medoids[p] = near[p], pick(nearby.medoids, near[p])
        nearby.visit(nearby.job, worker, Patch(
            picks_of(positions[first:ends[r]]), picks_of(points[first:ends[r]]),
            picks_of(slots[:width]), picks_of(medoids[:width]),
        ))
        first = ends[r]
    release(team, address(room))
    release(team, address(row))
    release(team, near)


cdef void visit_patches(
    Team* team, Nearby nearby, const intp[::1] homes, const double[::1] costs
) noexcept nogil:
    """points[p] is costs[p] from anchors[homes[p]]. Each point is in one patch.

    A visitor may overwrite the homes and costs of its own points.
    """
    cdef int64_t mark = memory_mark(team)
    cdef intp n = nearby.points.count, n_anchors = nearby.anchors.count, n_tasks = 0, a, _
    cdef intp[::1] task_anchors = new_indices(team, n_anchors + n // TASK_POINTS)
    cdef intp[::1] first_tasks = new_indices(team, n_anchors)
    cdef Visit visit
    visit.nearby, visit.among = &nearby, among_candidates(nearby.source)
    visit.panel = open_panel(team, &visit.among, nearby.medoids)
    visit.costs, visit.groups = address(costs), group_by(team, homes[:n], n_anchors)
    visit.task_anchors, visit.first_tasks = address(task_anchors), address(first_tasks)
    if team.status:
        return
    for a in range(n_anchors):
        first_tasks[a] = n_tasks
        for _ in range(ceil_div(members_of(visit.groups, a).count, TASK_POINTS)):
            task_anchors[n_tasks] = a
            n_tasks += 1
    run(
        team, visit_share, &visit, n_tasks,
        n * (POINT_NANOSECONDS + COLUMN_STEP * nearby.source.nanoseconds),
    )
    release_since(team, mark)
