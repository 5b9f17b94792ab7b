"""A quick guess at each point's nearest few among many medoids, good enough for a first round.

Every eighth medoid is an anchor. A point finds its nearest anchor, and then looks only at the
medoids in that anchor's vicinity. The source's candidates are its points.
"""

from cython.view cimport indirect_contiguous as by_row
from libc.stdint cimport int32_t, int64_t

from cymedoids._core.assignment cimport find_nearest
from cymedoids._core.distance cimport Panel, Tile, open_panel
from cymedoids._core.runtime.ordering cimport Groups, Ranked, group_by, members_of
from cymedoids._core.runtime.platform cimport ceil_div, real
from cymedoids._core.runtime.team cimport Worker, allocate, memory_mark, release, release_since, run
from cymedoids._core.runtime.views cimport address, new_doubles, new_indices, view_2d
from cymedoids._core.simd.dispatch cimport kernels
from cymedoids._core.simd.table cimport SELECT_SLACK, Picks, part, pick, span
from cymedoids._core.solvers.sample.nearest cimport Ranking, plan_ranking
from cymedoids._core.solvers.sample.neighbours cimport N_NEAREST, distance_of
from cymedoids._core.solvers.sample.ranking cimport put_in_place
from cymedoids._core.source.base cimport all_points, picks_of
from cymedoids._core.tiles cimport Scan, plan_scan, scan_in_task

cdef enum:
    MEDOIDS_PER_ANCHOR = 8
    NEARBY_MEDOIDS = 512
    FEWEST_MEDOIDS = 3 * NEARBY_MEDOIDS  # a scattered pair costs more than one of a tile
    STRIDE = 16          # between the medoids that show how far a vicinity reaches
    ANCHORS_AT_ONCE = 8  # a tile of fewer rows costs as much
    TRIAL_POINTS = 128

# Of the trial's loss. Where groups lie far apart, an anchor says nothing about another's points.
cdef double MOST_EXCESS = 0.1

cdef struct Guess:
    const Source* source
    Picks medoids
    Panel panel  # of the medoids
    Picks anchors
    Groups followers  # the points of each anchor
    uint64_t* nearest

# For some anchors, the slots of the medoids near each: a row of k places, and how many are taken.
cdef struct Vicinities:
    int32_t* slots
    intp counts[<int>ANCHORS_AT_ONCE]
    Ranked* ranking  # room for k / STRIDE


cdef void find_vicinities(
    void* job, Tile* tile, const real[::by_row, ::1] distances
) noexcept nogil:
    cdef Vicinities* found = <Vicinities*>job
    cdef intp k = distances.shape[1], row, place, p
    for row in range(distances.shape[0]):
        for p in range(k // STRIDE):
            found.ranking[p] = Ranked(distances[row, p * STRIDE], p)
        put_in_place(found.ranking, k // STRIDE, NEARBY_MEDOIDS // STRIDE)
        place = tile.first_row + row
        found.counts[place] = kernels.select(
            &distances[row, 0], real is float, k, found.ranking[NEARBY_MEDOIDS // STRIDE].key,
            found.slots + place * (k + SELECT_SLACK),
        )


cdef void rank_in_vicinities(void* job, intp task, Worker* worker) noexcept nogil:
    cdef const Guess* guess = <Guess*>job
    cdef Team* team = worker.team
    cdef intp k = guess.medoids.count, first = task * ANCHORS_AT_ONCE, a, p, count
    cdef Picks anchors = part(guess.anchors, first, ANCHORS_AT_ONCE), points
    cdef intp[::1] slots = new_indices(team, k), medoids = new_indices(team, k)
    cdef Ranking ranking = Ranking(guess.source.n_points, guess.nearest, span(0, 0), NULL)
    cdef Vicinities found
    found.slots = <int32_t*>allocate(team, anchors.count * (k + SELECT_SLACK), sizeof(int32_t))
    found.ranking = <Ranked*>allocate(team, k // STRIDE, sizeof(Ranked))
    cdef Scan scan = plan_scan(
        guess.source, anchors, guess.medoids, find_vicinities[float], find_vicinities[double],
        &found,
    )
    scan.panel = &guess.panel
    scan_in_task(worker, scan)
    for a in range(anchors.count):
        points = members_of(guess.followers, first + a)
        if team.status or points.count == 0:
            continue
        count = found.counts[a]
        for p in range(count):
            slots[p] = found.slots[a * (k + SELECT_SLACK) + p]
            medoids[p] = pick(guess.medoids, slots[p])
        ranking.slots = picks_of(slots[:count])
        scan_in_task(
            worker, plan_ranking(guess.source, points, picks_of(medoids[:count]), &ranking)
        )
    release(team, address(slots))
    release(team, address(medoids))
    release(team, found.slots)
    release(team, found.ranking)


cdef void guess_for(Team* team, Guess guess, Picks points) noexcept nogil:
    cdef intp[::1] homes = new_indices(team, points.count)
    cdef double[::1] costs = new_doubles(team, points.count)
    cdef double pairs = guess.anchors.count * guess.medoids.count + points.count * NEARBY_MEDOIDS
    cdef intp p
    if not team.status:
        find_nearest(team, guess.source, points, guess.anchors, homes, costs)
    if not team.status:
        guess.followers = group_by(team, homes, guess.anchors.count)
    if team.status:
        return
    for p in range(points.count):
        guess.followers.members[p] = pick(points, guess.followers.members[p])
    run(
        team, rank_in_vicinities, &guess, ceil_div(guess.anchors.count, ANCHORS_AT_ONCE),
        pairs * guess.source.nanoseconds,
    )


cdef bint guesses_well(Team* team, Guess guess) noexcept nogil:
    cdef intp n = guess.source.n_points, p
    cdef intp[::1] points = new_indices(team, TRIAL_POINTS), homes = new_indices(team, TRIAL_POINTS)
    cdef double[::1] costs = new_doubles(team, TRIAL_POINTS)
    cdef double loss = 0, guessed = 0
    if team.status:
        return False
    for p in range(TRIAL_POINTS):
        points[p] = n * p // TRIAL_POINTS
    guess_for(team, guess, picks_of(points))
    find_nearest(team, guess.source, picks_of(points), guess.medoids, homes, costs)
    if team.status:
        return False
    for p in range(TRIAL_POINTS):
        loss += costs[p]
        guessed += distance_of(view_2d(guess.nearest, n, N_NEAREST)[points[p], 0])
    return guessed <= (1 + MOST_EXCESS) * loss


cdef bint guess_nearest_few(
    Team* team, const Source* source, const intp[::1] medoids, uint64_t[:, ::1] nearest
) noexcept nogil:
    """Returns False if guessing would not pay. The links have no horizon."""
    cdef int64_t mark = memory_mark(team)
    cdef intp k = medoids.shape[0], a
    if k < FEWEST_MEDOIDS:
        return False
    cdef intp[::1] anchors = new_indices(team, k // MEDOIDS_PER_ANCHOR)
    for a in range(anchors.shape[0]):
        anchors[a] = medoids[a * MEDOIDS_PER_ANCHOR]
    cdef Guess guess = Guess(
        source, picks_of(medoids), open_panel(team, source, picks_of(medoids)), picks_of(anchors),
        Groups(NULL, NULL), &nearest[0, 0],
    )
    cdef bint pays = guesses_well(team, guess)
    if pays:
        guess_for(team, guess, all_points(source))
    release_since(team, mark)
    return pays
