"""Assigning points to new medoids by looking first among those near their old one.

By the triangle inequality, a medoid j is no nearer to point i than d(old, j) - d(i, old). The
labels are those of `find_nearest`, which takes the points that this leaves in doubt.
"""

from libc.math cimport sqrt
from libc.stdint cimport int64_t

from cymedoids._core.assignment cimport find_nearest
from cymedoids._core.distance cimport Panel, Tile, borrow_panel, open_panel
from cymedoids._core.runtime.ordering cimport Groups, Ranked, group_by, members_of, sort_indices
from cymedoids._core.runtime.team cimport (
    TASK_BUFFER,
    Worker,
    allocate,
    memory_mark,
    release_since,
    run,
    scratch,
)
from cymedoids._core.runtime.views cimport view
from cymedoids._core.simd.dispatch cimport kernels
from cymedoids._core.simd.table cimport SQUARES, listing, part, pick, span, value_at
from cymedoids._core.solvers.sample.ranking cimport put_in_place
from cymedoids._core.source.base cimport FEATURES
from cymedoids._core.tiles cimport fetch, tile_rows

cdef enum:
    NEARBY = 64
    PROBES = 32  # clusters that show whether the others are worth trying
    IN_DOUBT = -1

cdef double SLACK = 1 + 1e-3  # rounded distances obey the inequality only so far


cdef struct Search:
    const Source* source
    const intp* old_medoids
    Picks medoids
    Panel panel
    Groups clusters
    intp first_cluster
    intp* labels
    double* costs


cdef bint can_look_nearby(const Source* source, intp k) noexcept nogil:
    """Squared distances, and so cosine, obey the inequality once their root is taken."""
    return (
        k >= 4 * NEARBY
        and source.kind == FEATURES
        and source.same_points
        and (source.triangle or source.metric.kernel == SQUARES)
    )


cdef inline double as_length(const Source* source, double distance) noexcept nogil:
    return distance if source.triangle else sqrt(distance)


cdef void assign_cluster(void* job, intp task, Worker* worker) noexcept nogil:
    cdef Search* search = <Search*>job
    cdef const Source* source = search.source
    cdef intp cluster = search.first_cluster + task, k = search.medoids.count
    cdef intp height = tile_rows(source, NEARBY), first = 0, p, point, best
    cdef Ranked* ranking = <Ranked*>scratch(worker, TASK_BUFFER, k * sizeof(Ranked))
    cdef Picks members = members_of(search.clusters, cluster), rows
    cdef intp slots[NEARBY]
    cdef intp nearby[NEARBY]
    cdef double horizon, cost
    cdef Tile tile
    if not fetch(worker, source, span(search.old_medoids[cluster], 1), &search.panel, 0, k, &tile):
        return
    for p in range(k):
        ranking[p] = Ranked(value_at(tile.rows[0], source.single, p), p)
    put_in_place(ranking, k, NEARBY)
    horizon = as_length(source, ranking[<intp>NEARBY].key) / SLACK
    for p in range(NEARBY):
        slots[p] = ranking[p].index
    sort_indices(view(slots, NEARBY))  # so that the first wins a tie
    for p in range(NEARBY):
        nearby[p] = pick(search.medoids, slots[p])

    cdef Panel panel = borrow_panel(worker, source, listing(nearby, NEARBY))
    while first < members.count:
        rows = part(members, first, height)
        if not fetch(worker, source, rows, &panel, 0, NEARBY, &tile):
            break
        for p in range(rows.count):
            point, best = pick(rows, p), kernels.first_smallest(tile.rows[p], source.single, NEARBY)
            cost = value_at(tile.rows[p], source.single, best)
            if as_length(source, search.costs[point]) + as_length(source, cost) < horizon:
                search.labels[point], search.costs[point] = slots[best], cost
        first += height


cdef void assign_nearby(
    Team* team, const Source* source, const intp* old_medoids, Picks medoids,
    intp* labels, double* costs,
) noexcept nogil:
    """Replace labels and costs, which are those under the old medoids."""
    cdef int64_t mark = memory_mark(team)
    cdef intp n = source.n_points, k = medoids.count, n_probed, n_settled = 0, count = 0, p
    cdef double work = <double>n * NEARBY * (1 + source.nanoseconds)
    cdef Search search = Search(
        source, old_medoids, medoids, open_panel(team, source, medoids),
        group_by(team, view(labels, n), k), 0, labels, costs,
    )
    if team.status:
        return
    for p in range(n):
        labels[p] = IN_DOUBT
    run(team, assign_cluster, &search, PROBES, work * PROBES / k)
    n_probed = search.clusters.starts[<intp>PROBES]
    for p in range(n_probed):
        n_settled += labels[search.clusters.members[p]] != IN_DOUBT
    if n_settled * k > 3 * NEARBY * n_probed:  # scattered rows cost about three times as much
        search.first_cluster = PROBES
        run(team, assign_cluster, &search, k - PROBES, work)

    cdef intp* doubtful = search.clusters.members
    for p in range(n):
        doubtful[count] = p
        count += labels[p] == IN_DOUBT
    cdef intp* found = <intp*>allocate(team, count, sizeof(intp))
    cdef double* offers = <double*>allocate(team, count, sizeof(double))
    find_nearest(
        team, source, listing(doubtful, count), medoids, view(found, count), view(offers, count)
    )
    for p in range(count if not team.status else 0):
        labels[doubtful[p]], costs[doubtful[p]] = found[p], offers[p]
    release_since(team, mark)
