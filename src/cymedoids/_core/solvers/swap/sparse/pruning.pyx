"""Loading all the neighbour lists of a true metric without measuring the pairs that are far apart.

For a candidate j in the cluster of medoid m, the triangle inequality gives
d(i, j) >= d(i, m) - d(j, m), and, as j is no nearer to i's medoid than to m,
d(i, j) >= (d(i, m) - first(i)) / 2. So one distance can rule a point out for a whole cluster.
"""

from cymedoids._core.simd.table cimport COLUMN_STEP, Picks, listing, part, span, value_at
from cymedoids._core.runtime.ordering cimport Groups, group_by, members_of
from cymedoids._core.runtime.platform cimport ceil_div, intp
from cymedoids._core.runtime.team cimport Worker, allocate, release, run
from cymedoids._core.distance cimport FEATURES, Panel, Tile, borrow_panel, fetch
from cymedoids._core.solvers.swap.sparse.lists cimport collect

cdef enum:
    PROBES = 8
    PIECE = 1024  # of a cluster's members, and of a row of distances

cdef double SLACK = 1 + 1e-4  # rounded distances obey the inequality only so far
cdef double POINT_NANOSECONDS = 1.5  # to test a point against a cluster
cdef double ROW_NANOSECONDS = 12     # to fetch and search a row, however short


cdef struct Pruning:
    State* state
    Groups clusters
    double* reaches  # by point: no cluster whose medoid is further matters to it


cdef intp points_near(Worker* worker, const Pruning* pruning, intp slot, intp* out) noexcept nogil:
    """List the points that may have a member of this cluster within their radius."""
    cdef const State* state = pruning.state
    cdef Picks members = members_of(pruning.clusters, slot), points
    cdef double spread = 0, x
    cdef intp piece, p, point, count = 0
    cdef Tile tile
    for p in range(members.count):
        spread = max(spread, state.known[members.listed[p]].distances[0])
    for piece in range(ceil_div(state.source.n_points, PIECE)):
        points = part(span(0, state.source.n_points), piece * PIECE, PIECE)
        if not fetch(
            worker, state.source, span(state.medoids[slot], 1),
            &state.lists.panel, points.first, points.count, &tile,
        ):
            break
        for p in range(points.count):
            point, x = points.first + p, value_at(tile.rows[0], state.source.single, p)
            if x <= pruning.reaches[point] and x <= SLACK * (state.lists.radii[point] + spread):
                out[count] = point
                count += 1
    return count


cdef void load_cluster(void* job, intp slot, Worker* worker) noexcept nogil:
    cdef Pruning* pruning = <Pruning*>job
    cdef State* state = pruning.state
    cdef intp* near = <intp*>allocate(worker.team, state.source.n_points, sizeof(intp))
    cdef Picks members = members_of(pruning.clusters, slot), points, piece
    cdef Panel panel
    cdef intp p
    if near == NULL:
        return
    points = listing(near, points_near(worker, pruning, slot, near))
    for p in range(ceil_div(members.count, PIECE)):
        piece = part(members, p * PIECE, PIECE)
        panel = borrow_panel(worker, state.source, piece)
        collect(worker, &state.lists, points, piece, &panel, 0)
    release(worker.team, near)


cdef bint load_with_pruning(Team* team, State* state) noexcept nogil:
    """Load every list if a few probes show that pruning pays. The lists are the same either way."""
    cdef intp n = state.source.n_points, k = state.k, point, probe
    cdef double pair = state.source.nanoseconds, kept = 0, plain = pair * n * n, pruned
    cdef Pruning pruning
    if not (state.source.kind == FEATURES and state.source.triangle and state.source.same_points):
        return False
    pruned = (POINT_NANOSECONDS + 2 * pair) * n * k
    if pruned > plain / 2 or n < 1000:
        return False
    cdef intp* homes = <intp*>allocate(team, n, sizeof(intp))
    pruning.state, pruning.reaches = state, <double*>allocate(team, n, sizeof(double))
    if team.status:
        return False
    for point in range(n):
        homes[point] = state.known[point].slots[0]
        pruning.reaches[point] = SLACK * (
            2 * state.lists.radii[point] + state.known[point].distances[0]
        )
    pruning.clusters = group_by(team, homes, n, k)
    if team.status:
        return False

    for probe in range(PROBES):  # by a point's cluster, as large clusters count for more
        kept += points_near(team.caller, &pruning, state.known[probe * n // PROBES].slots[0], homes)
    pruned += kept / PROBES * (pair * (n + k * COLUMN_STEP / 2.0) + ROW_NANOSECONDS * k)
    if pruned > plain:
        return False
    run(team, load_cluster, &pruning, k, pruned)
    return True
