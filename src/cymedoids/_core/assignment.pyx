"""The assignment loops: each point's nearest medoid."""

from cython.view cimport indirect_contiguous as by_row
from libc.math cimport INFINITY
from libc.stdint cimport int64_t

from cymedoids._core.coarse_assignment cimport coarse_assignment_pays, settle_coarsely
from cymedoids._core.distance cimport MAX_TILE_ROWS, Tile
from cymedoids._core.nearby cimport (
    Nearby,
    Patch,
    choose_anchors,
    count_anchors,
    has_patches,
    mean_patch_width,
    visit_patches,
)
from cymedoids._core.pairs cimport UNSETTLED
from cymedoids._core.runtime.call cimport Call
from cymedoids._core.runtime.platform cimport real, round_up
from cymedoids._core.runtime.team cimport (
    TASK_BUFFER,
    Worker,
    memory_mark,
    release,
    release_since,
    scratch,
)
from cymedoids._core.runtime.views cimport address, new_doubles, new_indices, view, view_2d
from cymedoids._core.simd.dispatch cimport kernels
from cymedoids._core.simd.table cimport COLUMN_STEP, Nearest, listing, pick, span
from cymedoids._core.source.base cimport (
    FEATURES,
    MATRIX,
    all_points,
    picks_of,
    reads_across,
    transposed,
    weight_of,
)
from cymedoids._core.source.handle cimport Distances
from cymedoids._core.source.matrix cimport check_distances
from cymedoids._core.tiles cimport Scan, plan_scan, scan_columns, scan_in_task, scan_rows, tile_rows

cdef enum:
    MOST_FEATURES_ACROSS = 64  # packing longer rows into lanes costs more than it saves
    FEWEST_POINTS_ACROSS = 4 * COLUMN_STEP
    POINTS_PER_ANCHOR = 150  # so that a trial of patches is a small part of the work
    TRIAL_POINTS = 48

cdef double PATCH_NANOSECONDS = 40  # for a point, beside its distances
cdef double COARSE_SPEEDUP = 4

cdef struct Assignment:
    intp n_points
    intp* labels
    double* costs

cdef struct PatchAssignment:
    const Source* source
    Assignment out


cdef void assign_rows(void* job, Tile* tile, const real[::by_row, ::1] distances) noexcept nogil:
    """distances[point, medoid]: the vector lanes run across the medoids."""
    cdef Assignment* out = <Assignment*>job
    cdef intp[::1] labels = view(out.labels, out.n_points)[tile.first_row:]
    cdef double[::1] costs = view(out.costs, out.n_points)[tile.first_row:]
    cdef intp point
    for point in range(distances.shape[0]):
        labels[point] = kernels.first_smallest(
            &distances[point, 0], real is float, distances.shape[1]
        )
        costs[point] = distances[point, labels[point]]


cdef void assign_columns(void* job, Tile* tile, const real[::by_row, ::1] distances) noexcept nogil:
    """distances[medoid, point]: the vector lanes run across the points."""
    cdef Assignment* out = <Assignment*>job
    cdef intp[::1] labels = view(out.labels, out.n_points)[tile.first_column:]
    cdef double[::1] costs = view(out.costs, out.n_points)[tile.first_column:]
    cdef intp count = distances.shape[1], stride = round_up(count, COLUMN_STEP), point
    cdef real[:, ::1] room = view_2d(
        <real*>scratch(tile.worker, TASK_BUFFER, 3 * stride * sizeof(real)), 3, stride
    )
    if room.shape[0] == 0:
        return
    cdef real[::1] nearest = room[0], second = room[1], medoid = room[2]
    cdef Nearest ranks = Nearest(real is float, &nearest[0], &second[0], &medoid[0])
    kernels.rank_columns(&ranks, tile.rows, distances.shape[0], span(0, count), NULL, NULL)
    for point in range(count):
        labels[point], costs[point] = <intp>medoid[point], nearest[point]


cdef bint has_quick_columns(const Source* source, Picks points) noexcept nogil:
    if source.kind == FEATURES:
        return source.metric.width <= MOST_FEATURES_ACROSS and points.count >= FEWEST_POINTS_ACROSS
    return source.kind == MATRIX and reads_across(source)


cdef Scan plan_assignment(
    Source* source, Picks points, Picks medoids, Assignment* job
) noexcept nogil:
    """It may transpose the source. Then the scan has a width, and its columns are the points."""
    cdef Scan scan
    if source.kind == MATRIX and source.symmetric and not reads_across(source):
        source[0] = transposed(source)  # a medoid's row lies together, unlike its column
    if medoids.count > MAX_TILE_ROWS or not has_quick_columns(source, points):
        return plan_scan(source, points, medoids, assign_rows[float], assign_rows[double], job)
    source[0] = transposed(source)
    scan = plan_scan(source, medoids, points, assign_columns[float], assign_columns[double], job)
    scan.height, scan.width = medoids.count, round_up(tile_rows(source, medoids.count), COLUMN_STEP)
    return scan


cdef void nearest_in_tiles(
    Team* team, const Source* source, Picks points, Picks medoids,
    intp[::1] labels, double[::1] costs,
) noexcept nogil:
    cdef Assignment job = Assignment(points.count, address(labels), address(costs))
    cdef Source read = source[0]
    cdef Scan scan = plan_assignment(&read, points, medoids, &job)
    if scan.width:
        scan_columns(team, scan)
    else:
        scan_rows(team, scan)


cdef void assign_patch(void* context, Worker* worker, Patch patch) noexcept nogil:
    cdef const PatchAssignment* whole = <PatchAssignment*>context
    cdef intp[::1] labels = view(whole.out.labels, whole.out.n_points)
    cdef double[::1] costs = view(whole.out.costs, whole.out.n_points)
    cdef intp n = patch.points.count, p
    cdef intp[::1] found = new_indices(worker.team, n)
    cdef double[::1] offers = new_doubles(worker.team, n)
    cdef Assignment job = Assignment(n, address(found), address(offers))
    cdef Source read = whole.source[0]
    scan_in_task(worker, plan_assignment(&read, patch.points, patch.medoids, &job))
    if worker.team.status:
        return
    for p in range(n):
        labels[pick(patch.positions, p)] = pick(patch.slots, found[p])
        costs[pick(patch.positions, p)] = offers[p]
    release(worker.team, address(found))
    release(worker.team, address(offers))


cdef bint nearest_in_patches(
    Team* team, const Source* source, Picks points, Picks medoids,
    intp[::1] labels, double[::1] costs, double to_beat,
) noexcept nogil:
    """The same answer. Returns False, unless a trial shows that it beats so many ns a point."""
    cdef int64_t mark = memory_mark(team)
    cdef intp n_anchors = count_anchors(medoids.count), p
    cdef double lanes = (to_beat - PATCH_NANOSECONDS) / source.nanoseconds - n_anchors
    if not has_patches(source) or lanes < 2 * COLUMN_STEP:
        return False
    if points.count < POINTS_PER_ANCHOR * n_anchors:
        return False
    cdef PatchAssignment job = PatchAssignment(
        source, Assignment(points.count, address(labels), address(costs))
    )
    cdef Picks anchors = choose_anchors(team, source, medoids)
    cdef Nearby nearby = Nearby(source, points, medoids, anchors, 1, False, assign_patch, &job)
    cdef intp trial[TRIAL_POINTS]
    for p in range(TRIAL_POINTS):
        trial[p] = pick(points, p * points.count // TRIAL_POINTS)
    if not team.status:
        nearest_in_tiles(team, source, listing(trial, TRIAL_POINTS), anchors, labels, costs)
    cdef bint pays = not team.status and COLUMN_STEP + mean_patch_width(
        team, nearby, labels[:TRIAL_POINTS], costs
    ) < lanes
    if pays:
        nearest_in_tiles(team, source, points, anchors, labels, costs)
    if pays and not team.status:
        visit_patches(team, nearby, labels, costs)
    release_since(team, mark)
    return pays


cdef void settle_the_rest(
    Team* team, const Source* source, Picks points, Picks medoids,
    intp[::1] labels, double[::1] costs, FindNearest find,
) noexcept nogil:
    """After a pass that ignored the source's ceiling, and left some labels UNSETTLED."""
    cdef int64_t mark = memory_mark(team)
    cdef intp n_left = 0, p
    for p in range(points.count):
        if labels[p] != UNSETTLED and 0 < source.ceiling <= costs[p]:
            labels[p], costs[p] = 0, source.ceiling  # there all the medoids tie
        n_left += labels[p] == UNSETTLED
    if n_left == 0:
        return
    cdef intp[::1] left = new_indices(team, n_left), found = new_indices(team, n_left)
    cdef double[::1] offers = new_doubles(team, n_left)
    if team.status:
        return
    n_left = 0
    for p in range(points.count):
        if labels[p] == UNSETTLED:
            left[n_left] = pick(points, p)
            n_left += 1
    find(team, source, picks_of(left), medoids, found, offers)
    n_left = 0
    for p in range(points.count):
        if labels[p] == UNSETTLED:
            labels[p], costs[p] = found[n_left], offers[n_left]
            n_left += 1
    release_since(team, mark)


cdef void find_nearest(
    Team* team, const Source* source, Picks points, Picks medoids,
    intp[::1] labels, double[::1] costs,
) noexcept nogil:
    """For points[p]: the position of its nearest medoid, the first on a tie, and the distance."""
    cdef bint is_coarse = coarse_assignment_pays(source, points.count, medoids.count)
    cdef double pair = source.nanoseconds / (COARSE_SPEEDUP if is_coarse else 1)
    if nearest_in_patches(team, source, points, medoids, labels, costs, medoids.count * pair):
        return
    if not is_coarse:
        nearest_in_tiles(team, source, points, medoids, labels, costs)
        return
    cdef Source uncapped = source[0]
    uncapped.ceiling = 0
    settle_coarsely(team, &uncapped, points, medoids, labels, costs)
    if not team.status:
        settle_the_rest(team, source, points, medoids, labels, costs, nearest_in_tiles)


cdef double settle_labels(
    const Source* source, Picks medoids, intp[::1] labels, double[::1] costs
) noexcept nogil:
    """Put each medoid in its own cluster, so that none is empty, and return the loss."""
    cdef double loss = 0, lost = 0, term, total
    cdef intp c, point
    if source.same_points:
        for c in range(medoids.count):
            labels[pick(medoids, c)], costs[pick(medoids, c)] = c, 0
    for point in range(source.n_points):  # Kahan's sum
        if weight_of(source, point) == 0:  # its cost may be infinite
            continue
        term = weight_of(source, point) * max(costs[point], 0.0) - lost
        total = loss + term
        lost = (total - loss) - term
        loss = total
    return loss


cdef double assign(
    Team* team, const Source* source, Picks medoids, intp[::1] labels
) noexcept nogil:
    """Label every point, and return the loss."""
    cdef double[::1] costs = new_doubles(team, source.n_points)
    find_nearest(team, source, all_points(source), medoids, labels, costs)
    cdef double loss = 0 if team.status else settle_labels(source, medoids, labels, costs)
    release(team, address(costs))
    return loss


cdef void reassign(
    Team* team, const Source* source, Picks medoids, const flag[::1] moved,
    intp[::1] labels, double[::1] costs,
) noexcept nogil:
    """Follow the medoids that moved, looking at the others only where they may win."""
    cdef int64_t mark = memory_mark(team)
    cdef intp n = source.n_points, k = medoids.count, n_moved = 0, n_unsure = 0, c, point, p
    cdef intp[::1] clusters = new_indices(team, k), movers = new_indices(team, k)
    cdef intp[::1] unsure = new_indices(team, n), found = new_indices(team, n)
    cdef double[::1] offers = new_doubles(team, n)
    if team.status:
        return
    for c in range(k):
        if moved[c]:
            clusters[n_moved], movers[n_moved] = c, pick(medoids, c)
            n_moved += 1
    find_nearest(team, source, all_points(source), picks_of(movers[:n_moved]), found, offers)
    if team.status:
        return

    for point in range(n):
        c = clusters[found[point]]
        if n_moved == k or offers[point] < costs[point]:
            labels[point], costs[point] = c, offers[point]
        elif moved[labels[point]]:
            unsure[n_unsure] = point
            n_unsure += 1
        elif offers[point] == costs[point] and c < labels[point]:
            labels[point] = c
    find_nearest(team, source, picks_of(unsure[:n_unsure]), medoids, found, offers)
    if team.status:
        return
    for p in range(n_unsure):
        labels[unsure[p]], costs[unsure[p]] = found[p], offers[p]
    release_since(team, mark)


def nearest_medoids(
    Call call, Distances distances, const intp[::1] medoids, intp[::1] labels, double[::1] costs,
    bint exact_tiles=False,
):
    """Fill in each point's nearest medoid, as a position in `medoids`, and its distance.

    `exact_tiles` measures every pair, for comparison.
    """
    cdef Source* source = &distances.source
    cdef Picks points = all_points(source)
    with call, nogil:
        if exact_tiles:
            nearest_in_tiles(&call.team, source, points, picks_of(medoids), labels, costs)
        else:
            find_nearest(&call.team, source, points, picks_of(medoids), labels, costs)
        check_distances(&call.team, source)


def patched_labels(
    Call call, Distances distances, const intp[::1] medoids, intp[::1] labels, double[::1] costs
):
    """`nearest_in_patches` for all the points, whether or not it pays. Returns whether it can."""
    cdef Source* source = &distances.source
    cdef bint done
    with call, nogil:
        done = nearest_in_patches(
            &call.team, source, all_points(source), picks_of(medoids), labels, costs, INFINITY
        )
    return done
