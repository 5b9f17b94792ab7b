"""The exact method's passes over the costs: listing those that matter, and finding equal columns.

Only a cost below its point's price counts in the bound, which is about one in k. Each point's price
is kept under a cap, and the costs below the caps are stored by candidate: for every candidate if
they fit in a few hundred entries a point, and otherwise for the most promising ones.
"""

from cython.view cimport indirect_contiguous as by_row
from libc.float cimport DBL_EPSILON
from libc.math cimport fabs, fmod
from libc.stdint cimport int64_t, uint64_t

from cymedoids._core.distance cimport Tile
from cymedoids._core.runtime.ordering cimport Ranked, sort_indices, sort_ranked
from cymedoids._core.runtime.platform cimport real
from cymedoids._core.runtime.rng cimport random_fraction
from cymedoids._core.runtime.team cimport allocate, memory_mark, release, release_since
from cymedoids._core.runtime.views cimport (
    address,
    fill,
    new_counts,
    new_doubles,
    new_flags,
    new_indices,
    new_zeros,
)
from cymedoids._core.simd.dispatch cimport kernels
from cymedoids._core.simd.table cimport SELECT_SLACK, pick, span
from cymedoids._core.source.base cimport (
    MATRIX,
    all_candidates,
    all_points,
    is_eligible,
    note_full_pass,
    opening_cost,
    picks_of,
    weight_of,
)
from cymedoids._core.tiles cimport Scan, plan_scan, scan_columns, task_columns

cdef enum:
    SCAN_WIDTH = 512  # so many lists can be appended to without leaving the cache

# Above this share of the candidates, reading them all is quicker than picking some.
cdef double GATHERED_FROM_MATRIX = 0.3
cdef double GATHERED_OTHERWISE = 0.9
cdef double WHOLE_SHIFT = 2.0 ** 52  # adding this rounds away a fraction

cdef struct ListPass:
    CostLists* lists
    Picks columns
    bint fills  # or else it measures the lists, and the gains at the prices
    const double* prices
    double* gains


cdef CostLists open_lists(Team* team, const Source* source) noexcept nogil:
    cdef intp n = source.n_points, m = source.n_candidates
    return CostLists(
        source, n, m, address(new_zeros(team, n)), address(new_flags(team, m)),
        address(new_counts(team, m)), address(new_counts(team, m + 1)), NULL, NULL, 0,
    )


cdef inline void note_cost(
    const ListPass* each, intp point, intp candidate, double cost
) noexcept nogil:
    cdef CostLists* lists = each.lists
    cdef intp place = lists.starts[candidate] + lists.lengths[candidate]
    if not each.fills:
        each.gains[candidate] += each.prices[point] - min(cost, each.prices[point])
        lists.lengths[candidate] += 1
    # A metric of the user's may not repeat itself, so a list may be full.
    elif lists.listed[candidate] and place < lists.starts[candidate + 1]:
        lists.points[place], lists.costs[place] = <int32_t>point, cost
        lists.lengths[candidate] += 1


cdef void list_costs(void* job, Tile* tile, const real[::by_row, ::1] distances) noexcept nogil:
    cdef ListPass each = (<ListPass*>job)[0]
    cdef const Source* source = each.lists.source
    cdef int32_t found[<int>SCAN_WIDTH + <int>SELECT_SLACK]
    cdef double weight, cap, cost
    cdef intp r, f, point, candidate, itself
    for r in range(distances.shape[0]):
        point = pick(tile.points, r)
        weight, cap = weight_of(source, point), each.lists.caps[point]
        itself = point if source.same_points else -1
        if cap == 0:
            continue
        for f in range(kernels.select_in_pass(
            &distances[r, 0], real is float, distances.shape[1],
            cap / weight * (1 + 4 * DBL_EPSILON), found, tile.rows[r + 1], NULL,
        )):
            candidate = pick(each.columns, tile.first_column + found[f])
            cost = weight * max(distances[r, found[f]], 0.0)
            if cost < cap and candidate != itself:
                note_cost(&each, point, candidate, cost)


cdef double pass_over_lists(Team* team, ListPass job) noexcept nogil:
    """Returns the work done, in which a picked column counts as a cache line of 8."""
    cdef CostLists* lists = job.lists
    cdef const Source* source = lists.source
    cdef intp p, candidate
    cdef double work = <double>lists.n_points * min(lists.n_candidates, 8 * job.columns.count)
    cdef double most = GATHERED_FROM_MATRIX if source.kind == MATRIX else GATHERED_OTHERWISE
    if job.columns.count > most * lists.n_candidates:
        job.columns = all_candidates(source)
    for p in range(job.columns.count):
        candidate = pick(job.columns, p)
        lists.lengths[candidate] = 0
        if not job.fills:
            job.gains[candidate] = 0
        if source.same_points:
            note_cost(&job, candidate, candidate, 0)
    cdef Scan scan = plan_scan(
        source, all_points(source), job.columns, list_costs[float], list_costs[double], &job
    )
    scan.width = min(<intp>SCAN_WIDTH, task_columns(team, source, job.columns.count))
    scan_columns(team, scan)
    return work


cdef double measure_lists(
    Team* team, CostLists* lists, Picks columns, const double* prices, double* gains
) noexcept nogil:
    """Drop the lists. Find, from the source, each column's gain and how long its list would be."""
    fill(view(lists.listed, lists.n_candidates), False)
    return pass_over_lists(team, ListPass(lists, columns, False, prices, gains))


cdef double fill_lists(Team* team, CostLists* lists, intp[::1] columns) noexcept nogil:
    """List some of the columns that were last measured."""
    cdef intp p, j, size = 0
    sort_indices(columns)
    for p in range(columns.shape[0]):
        lists.listed[columns[p]] = True
    for j in range(lists.n_candidates):
        size += lists.lengths[j] if lists.listed[j] else 0
        lists.starts[j + 1] = size
    if size > lists.capacity:
        release(team, lists.points)
        release(team, lists.costs)
        lists.capacity = size + size // 4
        lists.points = <int32_t*>allocate(team, lists.capacity, sizeof(int32_t))
        lists.costs = address(new_doubles(team, lists.capacity))
    if team.status:
        return 0
    return pass_over_lists(team, ListPass(lists, picks_of(columns), True, NULL, NULL))


cdef struct Comparison:
    const Source* source
    double* fingerprints  # by candidate: equal for equal columns
    double* fractions     # by candidate: the sum of its costs' distances from whole numbers
    const intp* pairs     # of candidates with equal fingerprints
    flag* differs         # by pair


cdef void fingerprint(void* job, Tile* tile, const real[::by_row, ::1] distances) noexcept nogil:
    cdef Comparison* each = <Comparison*>job
    cdef intp count = distances.shape[1], r, c
    cdef double[::1] fingerprints = view(each.fingerprints + tile.first_column, count)
    cdef double[::1] fractions = view(each.fractions + tile.first_column, count)
    cdef const real[::1] row
    cdef double weight, salt, cost, shift = WHOLE_SHIFT
    cdef uint64_t seed
    for r in range(distances.shape[0]):
        row, seed = distances[r], pick(tile.points, r)
        weight, salt = weight_of(each.source, pick(tile.points, r)), random_fraction(&seed)
        for c in range(count):
            cost = weight * row[c]
            fingerprints[c] += salt * cost
            fractions[c] += fabs(cost + shift - shift - cost)


cdef void compare_pairs(void* job, Tile* tile, const real[::by_row, ::1] distances) noexcept nogil:
    """Compare costs as the loss counts them: without the noise that a matrix is allowed."""
    cdef Comparison* each = <Comparison*>job
    cdef const intp[::1] pairs = view(each.pairs + tile.first_column, distances.shape[1])
    cdef double left, right
    cdef intp r, c, itself
    for r in range(distances.shape[0]):
        if weight_of(each.source, pick(tile.points, r)) == 0:
            continue
        itself = pick(tile.points, r) if each.source.same_points else -1
        for c in range(0, distances.shape[1], 2):
            left = 0 if pairs[c] == itself else max(distances[r, c], 0.0)
            right = 0 if pairs[c + 1] == itself else max(distances[r, c + 1], 0.0)
            each.differs[(tile.first_column + c) // 2] |= left != right


cdef bint find_repeats(
    Team* team, Source* source, const intp[::1] medoids, flag[::1] repeats
) noexcept nogil:
    """Mark all but one of each set of equal candidates, whose ties would multiply the branches.

    A medoid is never marked. Returns whether every weighted cost is a whole number.
    """
    cdef int64_t mark = memory_mark(team)
    cdef intp m = source.n_candidates, j, p, count = 0, leader = 0, n_pairs = 0
    cdef intp[::1] pairs = new_indices(team, 2 * m), order = new_indices(team, m)
    cdef flag[::1] is_medoid = new_flags(team, m), differs = new_flags(team, m)
    cdef double[::1] fingerprints = new_zeros(team, m), fractions = new_zeros(team, m)
    cdef Ranked* ranked = <Ranked*>allocate(team, m, sizeof(Ranked))
    cdef Comparison job = Comparison(
        source, address(fingerprints), address(fractions), address(pairs), address(differs)
    )
    cdef Picks points = all_points(source)
    cdef bint whole = True
    scan_columns(
        team, plan_scan(source, points, span(0, m), fingerprint[float], fingerprint[double], &job)
    )
    note_full_pass(team, source)
    if team.status:
        return False

    for p in range(medoids.shape[0]):
        is_medoid[medoids[p]] = True
    for p in range(2 * m):  # the medoids first, so that one of them leads its equals
        j = p % m
        if is_medoid[j] == (p < m) and (is_medoid[j] or is_eligible(source, j)):
            order[count] = j
            ranked[count] = Ranked(fingerprints[j] + opening_cost(source, j), count)
            whole &= fractions[j] == 0 and fmod(opening_cost(source, j), 1) == 0
            count += 1
    sort_ranked(ranked, count)
    for p in range(1, count):
        if ranked[p].key != ranked[leader].key:
            leader = p
        elif not is_medoid[order[ranked[p].index]]:
            pairs[2 * n_pairs] = order[ranked[leader].index]
            pairs[2 * n_pairs + 1] = order[ranked[p].index]
            n_pairs += 1
    cdef Picks paired = picks_of(pairs[:2 * n_pairs])
    scan_columns(
        team, plan_scan(source, points, paired, compare_pairs[float], compare_pairs[double], &job)
    )
    for p in range(n_pairs):
        leader, j = pairs[2 * p], pairs[2 * p + 1]
        repeats[j] = not differs[p] and opening_cost(source, j) == opening_cost(source, leader)
    release_since(team, mark)
    return whole
