"""Loading all the neighbour lists of a true metric without measuring the pairs that are far apart.

For a candidate j in the cluster of medoid m, the triangle inequality gives
d(i, j) >= d(i, m) - d(j, m), and, as j is no nearer to i's medoid than to m,
d(i, j) >= (d(i, m) - first(i)) / 2. So one distance can rule a point out for a whole cluster.
"""

from cymedoids._core.distance cimport Tile, borrow_panel, open_panel
from cymedoids._core.runtime.ordering cimport Groups, group_by, members_of
from cymedoids._core.runtime.platform cimport ceil_div
from cymedoids._core.runtime.team cimport allocate, release, run
from cymedoids._core.runtime.views cimport view
from cymedoids._core.simd.table cimport COLUMN_STEP, listing, part, pick, span, value_at
from cymedoids._core.solvers.swap.sparse.lists cimport collect
from cymedoids._core.tiles cimport fetch

cdef enum:
    PROBES = 8
    PIECE = 1024  # of a cluster's members, and of a row of distances

cdef double SLACK = 1 + 1e-4  # rounded distances obey the inequality only so far
cdef double POINT_NANOSECONDS = 1.5  # to test a point against a cluster
cdef double ROW_NANOSECONDS = 12     # to fetch and search a row, however short


cdef struct Pruning:
    State* state
    Groups clusters  # of the listed candidates; the others are in one more
    Panel everybody


cdef intp points_near(
    Worker* worker, const State* state, const Panel* everybody, intp slot, Picks members, intp* out
) noexcept nogil:
    """List the points that may have one of these members of the cluster within their radius."""
    cdef Picks points
    cdef double spread = 0, x, radius
    cdef intp piece, p, point, count = 0
    cdef Tile tile
    for p in range(members.count):
        spread = max(spread, state.known[members.listed[p]].distances[0])
    for piece in range(ceil_div(state.source.n_points, PIECE)):
        points = part(span(0, state.source.n_points), piece * PIECE, PIECE)
        if not fetch(
            worker, state.source, span(state.medoids[slot], 1),
            everybody, points.first, points.count, &tile,
        ):
            break
        for p in range(points.count):
            point, x = points.first + p, value_at(tile.rows[0], state.source.single, p)
            radius = state.lists.radii[point]
            if x <= SLACK * (radius + spread) and (
                x <= SLACK * (2 * radius + state.known[point].distances[0])
            ):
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
    points = listing(near, points_near(worker, state, &pruning.everybody, slot, members, near))
    for p in range(ceil_div(members.count, PIECE)):
        piece = part(members, p * PIECE, PIECE)
        panel = borrow_panel(worker, state.source, piece)
        collect(worker, &state.lists, points, piece, &panel, 0)
    release(worker.team, near)


cdef bint load_with_pruning(Team* team, State* state, bint only_ask) noexcept nogil:
    """Load every list if a few probes show that pruning pays. The lists are the same either way."""
    cdef intp n = state.source.n_points, m = state.lists.listed.count, k = state.k
    cdef intp point, probe, slot
    cdef double pair = state.source.nanoseconds, kept = 0, plain = pair * n * m, pruned
    cdef Pruning pruning
    if not can_prune(state.source):
        return False
    pruned = (POINT_NANOSECONDS + 2 * pair) * n * k
    if pruned > plain / 2 or n < 1000:
        return False
    cdef intp* homes = <intp*>allocate(team, n, sizeof(intp))
    pruning.state, pruning.everybody = state, open_panel(team, state.source, span(0, n))
    if team.status:
        return False
    for point in range(n):
        homes[point] = state.known[point].slots[0] if state.lists.is_listed[point] else k
    pruning.clusters = group_by(team, view(homes, n), k + 1)
    if team.status:
        return False

    for probe in range(PROBES):  # by a point's cluster, as large clusters count for more
        slot = state.known[pick(state.lists.listed, probe * m // PROBES)].slots[0]
        kept += points_near(
            team.caller, state, &pruning.everybody, slot, members_of(pruning.clusters, slot), homes
        )
    pruned += kept / PROBES * (pair * (m + k * COLUMN_STEP / 2.0) + ROW_NANOSECONDS * k)
    if only_ask:
        return kept / PROBES < n / 5.0
    if pruned > plain:
        return False
    run(team, load_cluster, &pruning, k, pruned)
    return True
