"""Each cluster's most promising candidates, in time linear in its size.

A candidate is judged by the cluster's neighbourhood in two ways: as one more medoid, and in place
of the cluster's own. All candidates meet a small jury from it, the best quarter of them a jury
four times as large, and so on: correlated sequential halving (Baharav and Tse 2019).
"""

import numpy as np

from cython.view cimport indirect_contiguous as by_row
from libc.math cimport INFINITY, sqrt

from cymedoids._core.distance cimport Tile
from cymedoids._core.runtime.call cimport Call
from cymedoids._core.runtime.ordering cimport Ranked, group_by
from cymedoids._core.runtime.platform cimport ceil_div, prefetch_near, real
from cymedoids._core.runtime.rng cimport random_bits, random_fraction
from cymedoids._core.runtime.team cimport Worker, allocate, release, run
from cymedoids._core.runtime.views cimport address, copy, fill, new_doubles, new_indices, view
from cymedoids._core.simd.dispatch cimport kernels
from cymedoids._core.simd.table cimport Term
from cymedoids._core.solvers.sample.neighbours cimport (
    count_links,
    distance_of,
    index_of,
    link_back,
    links_from,
    nearest_of,
    neighbourhood,
)
from cymedoids._core.solvers.sample.ranking cimport put_in_place
from cymedoids._core.source.base cimport is_eligible, picks_of, weight_of
from cymedoids._core.source.handle cimport Distances
from cymedoids._core.tiles cimport Scan, plan_scan, scan_in_task, tile_columns

cdef enum:
    HEAT_SIZE = 4096  # candidates. Those of a larger cluster compete in several heats first
    SMALLEST_JURY = 32
    # Of more candidates than this, the geometric mean of the two numbers meets a jury.
    FEW_CANDIDATES = 128
    COST_SAMPLE = 128
    NEAR_FOR_EACH_OTHER = 4
    GROWTH = 4
    N_WINNERS = MOST_NOMINEES // 2
    MEMBERS_SHARE = 3  # a member of the cluster is so many times as likely a juror as a neighbour

cdef double PAIRS_PER_POINT = 10  # of the neighbourhood, that one stage measures

# Some candidates from one cluster. Its winners come to the front, and `count` falls to theirs.
cdef struct Heat:
    intp slot
    intp* candidates
    intp count
    double share  # that gets to meet a jury
    uint64_t seed

cdef struct Contest:
    const Source* source
    const Neighbours* neighbours
    Heat* heats
    const double* costs  # by candidate

cdef struct Jury:
    intp size
    intp* points
    Term* terms
    double* loss_if_added      # by candidate
    double* cost_of_replacing  # what the loss rises by if the cluster's medoid then leaves


cdef double rate_jurors(const Contest* contest, intp slot, double[::1] importances) noexcept nogil:
    """Members count most, each in proportion to its cost plus their mean. Returns the sum."""
    cdef const uint64_t[::1] points = neighbourhood(contest.neighbours, slot)
    cdef const uint64_t[::1] members = links_from(contest.neighbours.members, slot)
    cdef double weight = 0, loss = 0, total = 0
    cdef intp member, p
    for p in range(members.shape[0]):
        weight += weight_of(contest.source, index_of(members[p]))
        loss += weight_of(contest.source, index_of(members[p])) * distance_of(members[p])
    cdef double mean = loss / weight if loss > 0 else 1
    for p in range(points.shape[0]):
        importances[p] = weight_of(contest.source, index_of(points[p]))
    p = 0
    for member in range(members.shape[0]):
        while points[p] != members[member]:  # both are in the order of the points
            p += 1
        importances[p] *= MEMBERS_SHARE * (1 + distance_of(members[member]) / mean) / 2
    for p in range(points.shape[0]):
        total += importances[p]
    return total


cdef void draw_jury(
    const Contest* contest, Heat* heat, const double[::1] importances, double step, Jury* jury
) noexcept nogil:
    """One juror from each `step` of importance, who stands for the others there."""
    cdef const uint64_t[::1] points = neighbourhood(contest.neighbours, heat.slot)
    cdef const uint64_t[:, ::1] nearest = nearest_of(contest.neighbours)
    cdef double passed = 0, target = step * random_fraction(&heat.seed), share
    cdef intp n_seats = 0, p, point
    jury.size = 0
    for p in range(points.shape[0]):
        share = 1
        if importances[p] < step:
            passed += importances[p]
            share = 0
            while target < passed:
                share += step / importances[p]
                n_seats += 1
                target = step * (n_seats + random_fraction(&heat.seed))
        if share > 0:
            point = index_of(points[p])
            prefetch_near(&nearest[point, 0])
            jury.points[jury.size] = point
            jury.terms[jury.size].weight = share * weight_of(contest.source, point)
            jury.size += 1
    for p in range(jury.size):
        point = jury.points[p]
        jury.terms[p].first = distance_of(nearest[point, 0])
        jury.terms[p].second = distance_of(nearest[point, index_of(nearest[point, 0]) == heat.slot])


cdef void hear_jurors(void* job, Tile* tile, const real[::by_row, ::1] distances) noexcept nogil:
    cdef Jury* jury = <Jury*>job
    cdef Term* terms = jury.terms + tile.first_row
    cdef intp row
    for row in range(distances.shape[0]):
        terms[row].row = row
    kernels.accumulate(
        tile.rows, tile.next_rows, real is float, distances.shape[1], terms, distances.shape[0],
        jury.loss_if_added + tile.first_column, jury.cost_of_replacing + tile.first_column,
    )


cdef void keep_the_best(Heat* heat, const Jury* jury, intp n_kept, Ranked* ranking) noexcept nogil:
    """Half of them as replacements, and then half as additions."""
    cdef intp[::1] candidates = view(heat.candidates, heat.count)
    cdef const double[::1] added = view(jury.loss_if_added, heat.count)
    cdef const double[::1] replacing = view(jury.cost_of_replacing, heat.count)
    cdef intp half = n_kept // 2, p
    for p in range(heat.count):
        ranking[p] = Ranked(added[p] + replacing[p], p)
    put_in_place(ranking, heat.count, half)
    for p in range(half, heat.count):
        ranking[p].key = added[ranking[p].index]
    put_in_place(ranking + half, heat.count - half, n_kept - half)
    for p in range(n_kept):
        ranking[p].index = candidates[ranking[p].index]
    for p in range(n_kept):
        candidates[p] = ranking[p].index
    heat.count = n_kept


cdef void thin_out(Heat* heat, const double[::1] costs) noexcept nogil:
    """The best candidates of a large cluster are nearly always among those nearest its medoid.

    Some others stay too, for a cluster of several groups. Copies of the medoid would gain nothing.
    """
    cdef Ranked sample[COST_SAMPLE]
    cdef intp[::1] candidates = view(heat.candidates, heat.count)
    cdef intp place = <intp>(heat.share * COST_SAMPLE)
    cdef intp period = <intp>(<double>NEAR_FOR_EACH_OTHER / heat.share)
    cdef intp wait = <intp>(period * random_fraction(&heat.seed)), count = 0, p
    cdef double cost
    for p in range(COST_SAMPLE):
        cost = costs[candidates[heat.count * p // COST_SAMPLE]]
        sample[p] = Ranked(cost if cost > 0 else INFINITY, p)
    put_in_place(sample, COST_SAMPLE, place)
    cdef double limit = sample[place].key
    for p in range(candidates.shape[0]):
        cost, candidates[count] = costs[candidates[p]], candidates[p]
        count += ((cost > 0) & (cost <= limit)) | (wait == 0)
        wait = wait - 1 if wait else period
    heat.count = count


cdef void hold_heat(void* job, intp task, Worker* worker) noexcept nogil:
    cdef const Contest* contest = <Contest*>job
    cdef Heat* heat = &contest.heats[task]
    cdef Team* team = worker.team
    cdef intp n_points = neighbourhood(contest.neighbours, heat.slot).shape[0], n_kept
    if heat.share < 1:
        thin_out(heat, view(contest.costs, contest.source.n_candidates))
    if heat.count <= MOST_NOMINEES:
        return
    cdef double[::1] importances = new_doubles(team, n_points)
    cdef double[::1] sums = new_doubles(team, 2 * heat.count)
    cdef Ranked* ranking = <Ranked*>allocate(team, heat.count, sizeof(Ranked))
    cdef Jury jury = Jury(
        0, address(new_indices(team, n_points)), <Term*>allocate(team, n_points, sizeof(Term)),
        address(sums), address(sums) + heat.count,
    )
    cdef Scan scan
    if team.status:
        return
    cdef double total = rate_jurors(contest, heat.slot, importances), size
    while heat.count > N_WINNERS and not team.status:
        size = max(<double>SMALLEST_JURY, PAIRS_PER_POINT * n_points / heat.count)
        draw_jury(contest, heat, importances, total / size, &jury)
        fill(sums, 0)
        scan = plan_scan(
            contest.source, picks_of(view(jury.points, jury.size)),
            picks_of(view(heat.candidates, heat.count)),
            hear_jurors[float], hear_jurors[double], &jury,
        )
        scan.width = tile_columns(contest.source)
        scan_in_task(worker, scan)
        n_kept = heat.count // GROWTH
        keep_the_best(heat, &jury, n_kept if n_kept > GROWTH * N_WINNERS else N_WINNERS, ranking)
    release(team, address(importances))
    release(team, address(sums))
    release(team, ranking)
    release(team, jury.points)
    release(team, jury.terms)


cdef intp hold_heats(
    Team* team, Contest* contest, Groups groups, uint64_t* seed
) noexcept nogil:
    """Cut each group down to the winners of its heats. Returns the largest that is left."""
    cdef intp k = contest.neighbours.k, n_heats = 0, largest = 0, end = 0, slot, h, count, n_parts
    cdef intp[::1] starts = view(groups.starts, k + 1), members = view(groups.members, starts[k])
    cdef intp n_links = count_links(contest.neighbours)
    cdef double pairs = SMALLEST_JURY * starts[k] + PAIRS_PER_POINT * n_links
    cdef double share
    for slot in range(k):
        count = starts[slot + 1] - starts[slot]
        share = sqrt(<double>FEW_CANDIDATES / <double>max(count, 1))
        n_parts = ceil_div(<intp>(min(share, 1.0) * count), HEAT_SIZE)
        for h in range(n_parts):
            contest.heats[n_heats] = Heat(
                slot, &members[starts[slot] + count * h // n_parts],
                count * (h + 1) // n_parts - count * h // n_parts, share,
                random_bits(seed),
            )
            n_heats += 1
    run(team, hold_heat, contest, n_heats, pairs * (1 + contest.source.nanoseconds))
    h = 0
    for slot in range(k):
        while h < n_heats and contest.heats[h].slot == slot:
            copy(members[end:], view(contest.heats[h].candidates, contest.heats[h].count))
            end += contest.heats[h].count
            h += 1
        starts[slot + 1] = end
        largest = max(largest, end - starts[slot])
    return largest


cdef Groups nominate(
    Team* team, const Source* source, const Neighbours* neighbours, const intp[::1] homes,
    const double[::1] costs, uint64_t seed,
) noexcept nogil:
    """At most MOST_NOMINEES eligible candidates for each slot, of those whose home it is.

    A candidate whose home is k takes no part. `costs` are their distances from home.
    """
    cdef intp k = neighbours.k, slot, p, first, largest, end = 0
    cdef Groups groups = group_by(team, homes, k + 1)
    cdef Contest contest = Contest(
        source, neighbours, <Heat*>allocate(team, k + homes.shape[0] // HEAT_SIZE, sizeof(Heat)),
        address(costs),
    )
    if team.status:
        return groups
    cdef intp[::1] starts = view(groups.starts, k + 1), members = view(groups.members, starts[k])
    for slot in range(k):
        first, starts[slot] = starts[slot], end
        for p in range(first, starts[slot + 1]):
            members[end] = members[p]
            end += is_eligible(source, members[p])
    starts[k] = end
    largest = hold_heats(team, &contest, groups, &seed)
    while largest > MOST_NOMINEES and not team.status:
        largest = hold_heats(team, &contest, groups, &seed)
    release(team, contest.heats)
    return groups


def nominees(
    Call call, Distances distances, const uint64_t[:, ::1] nearest, const intp[::1] homes,
    const double[::1] costs, intp k, uint64_t seed,
):
    """`nominate`, as one array. `nearest` is from `nearest_few`."""
    cdef intp[::1] out = np.empty(min(homes.shape[0], k * MOST_NOMINEES), np.intp)
    cdef Neighbours neighbours
    cdef Groups groups
    cdef intp count = 0
    with call, nogil:
        neighbours = link_back(&call.team, &distances.source, nearest, k)
        if not call.team.status:
            groups = nominate(&call.team, &distances.source, &neighbours, homes, costs, seed)
        if not call.team.status:
            count = groups.starts[k]
            copy(out, view(groups.members, count))
    return np.asarray(out)[:count]
