"""Loading the neighbour lists of a true metric without measuring the pairs that are far apart.

For a candidate j in the cluster of medoid m, the triangle inequality gives
d(i, j) >= d(i, m) - d(j, m), and, as j is no nearer to i's medoid than to m,
d(i, j) >= (d(i, m) - nearest(i)) / 2. So one distance can rule a point out for a whole cluster.
"""

from cython.view cimport indirect_contiguous as by_row
from libc.stdint cimport int64_t

from cymedoids._core.distance cimport Tile, open_panel
from cymedoids._core.runtime.ordering cimport group_by, members_of
from cymedoids._core.runtime.platform cimport ceil_div, real
from cymedoids._core.runtime.team cimport memory_mark, release, release_since, run
from cymedoids._core.runtime.views cimport address, new_indices, view
from cymedoids._core.simd.table cimport COLUMN_STEP, listing, part, pick, span
from cymedoids._core.solvers.swap.lists cimport collect
from cymedoids._core.solvers.swap.solution cimport NOT_LISTED, NearestTwo, has_list
from cymedoids._core.source.base cimport all_points
from cymedoids._core.tiles cimport Scan, plan_scan, scan_in_task

cdef enum:
    FEWEST_PRUNED = 1000  # points
    PROBES = 8
    PIECE = 1024          # of a cluster's members, and of a row of distances

cdef double SLACK = 1 + 1e-4         # rounded distances obey the inequality only so far
cdef double POINT_NANOSECONDS = 1.5  # to test a point against a cluster
cdef double ROW_NANOSECONDS = 12     # to fetch and search a row, however short

cdef struct PrunedLoading:
    Vicinity vicinity
    Groups clusters


cdef Vicinity open_vicinity(Team* team, const Solution* solution, Lists* lists) noexcept nogil:
    cdef Panel everybody = lists.panel
    cdef intp[::1] points = new_indices(team, lists.source.n_points)
    if lists.listed.count < lists.source.n_points:
        everybody = open_panel(team, lists.source, all_points(lists.source))
    return Vicinity(solution, lists, everybody, 0, address(points), 0)


cdef void keep_near(void* job, Tile* tile, const real[::by_row, ::1] distances) noexcept nogil:
    """distances[medoid, point]."""
    cdef Vicinity* vicinity = <Vicinity*>job
    cdef intp first = tile.first_column, p
    cdef const double[::1] radii = view(vicinity.lists.radii + first, distances.shape[1])
    cdef const NearestTwo* points = vicinity.solution.points + first
    for p in range(distances.shape[1]):
        if distances[0, p] <= SLACK * (radii[p] + vicinity.spread) and (
            distances[0, p] <= SLACK * (2 * radii[p] + points[p].nearest)
        ):
            vicinity.points[vicinity.count] = first + p
            vicinity.count += 1


cdef Picks points_near(Worker* worker, Vicinity* vicinity, intp slot, Picks members) noexcept nogil:
    """For these members of the slot's cluster. The list lasts until the next call."""
    cdef const Solution* solution = vicinity.solution
    cdef Scan scan = plan_scan(
        solution.source, span(solution.medoids[slot], 1), all_points(solution.source),
        keep_near[float], keep_near[double], vicinity,
    )
    cdef intp p
    vicinity.spread, vicinity.count = 0, 0
    for p in range(members.count):
        vicinity.spread = max(vicinity.spread, solution.points[pick(members, p)].nearest)
    scan.panel, scan.width = &vicinity.everybody, PIECE
    scan_in_task(worker, scan)
    return listing(vicinity.points, vicinity.count)


cdef Groups clusters_of(Team* team, const Solution* solution, bint listed) noexcept nogil:
    """By cluster, the candidates that are listed, or else those that wait for a list."""
    cdef intp[::1] homes = new_indices(team, solution.source.n_points)
    cdef intp j
    cdef bint wanted
    for j in range(homes.shape[0]):
        wanted = has_list(solution.barred[j]) if listed else solution.barred[j] == NOT_LISTED
        homes[j] = solution.points[j].slot if wanted else solution.k
    return group_by(team, homes, solution.k + 1)


cdef double share_after_pruning(Team* team, const Solution* solution, Lists* lists) noexcept nogil:
    """Roughly, of all the distances. It probes by candidates, as large clusters count for more."""
    cdef int64_t mark = memory_mark(team)
    cdef Vicinity vicinity = open_vicinity(team, solution, lists)
    cdef Groups clusters = clusters_of(team, solution, True)
    cdef intp kept = 0, probe, slot
    if team.status:
        return 1
    for probe in range(PROBES):
        slot = solution.points[pick(lists.listed, probe * lists.listed.count // PROBES)].slot
        kept += points_near(team.caller, &vicinity, slot, members_of(clusters, slot)).count
    release_since(team, mark)
    return <double>kept / PROBES / solution.source.n_points


cdef bint pruning_pays(Team* team, const Solution* solution, Lists* lists) noexcept nogil:
    """The lists are the same either way. Costs are nanoseconds for each point."""
    cdef double pair = solution.source.nanoseconds, k = solution.k
    cdef double plain = pair * lists.listed.count, testing = (POINT_NANOSECONDS + 2 * pair) * k
    cdef double by_clusters = plain + (pair * COLUMN_STEP / 2 + ROW_NANOSECONDS) * k
    if not can_prune(solution.source) or solution.source.n_points < FEWEST_PRUNED:
        return False
    return 2 * testing <= plain and (
        testing + share_after_pruning(team, solution, lists) * by_clusters <= plain
    )


cdef void load_cluster(void* job, intp slot, Worker* worker) noexcept nogil:
    cdef Vicinity vicinity = (<PrunedLoading*>job).vicinity
    cdef Picks members = members_of((<PrunedLoading*>job).clusters, slot), points
    cdef intp piece
    vicinity.points = address(new_indices(worker.team, vicinity.lists.source.n_points))
    points = points_near(worker, &vicinity, slot, members)
    for piece in range(ceil_div(members.count, PIECE)):
        collect(worker, vicinity.lists, points, part(members, piece * PIECE, PIECE))
    release(worker.team, vicinity.points)


cdef void load_with_pruning(Team* team, const Solution* solution, Lists* lists) noexcept nogil:
    cdef Groups clusters = clusters_of(team, solution, True)
    cdef PrunedLoading job = PrunedLoading(open_vicinity(team, solution, lists), clusters)
    cdef double pairs = (solution.k + lists.density * lists.listed.count) * lists.source.n_points
    cdef double pair = POINT_NANOSECONDS + lists.source.nanoseconds
    if not team.status:
        run(team, load_cluster, &job, solution.k, pair * pairs)
