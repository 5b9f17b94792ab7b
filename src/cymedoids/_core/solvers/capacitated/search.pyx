"""The search for medoids under size limits.

It starts from the medoids that are best without limits. A descent then assigns the points within
the limits and centres the medoids, in turn. While its allowance of work lasts, the search kicks one
medoid elsewhere and descends again: an iterated local search.
"""

from cython.view cimport indirect_contiguous as by_row
from libc.math cimport INFINITY, NAN
from libc.stdint cimport int64_t, uint64_t

from cymedoids._core.assignment cimport assign, find_nearest
from cymedoids._core.checks cimport require
from cymedoids._core.distance cimport Tile
from cymedoids._core.own_distances cimport own_distances
from cymedoids._core.runtime.call cimport Call
from cymedoids._core.runtime.ordering cimport Ranked, sort_ranked, tie_width
from cymedoids._core.runtime.platform cimport intp, real, seconds
from cymedoids._core.runtime.rng cimport random_below, random_bits, random_fraction
from cymedoids._core.runtime.team cimport (
    allocate,
    memory_mark,
    release,
    release_since,
    report,
    set_time_limit,
)
from cymedoids._core.runtime.views cimport (
    address,
    copy,
    fill,
    flag,
    new_counts,
    new_doubles,
    new_flags,
    new_indices,
    view,
    view_2d,
)
from cymedoids._core.simd.dispatch cimport kernels
from cymedoids._core.simd.table cimport FLOAT64, listing, span
from cymedoids._core.solvers.capacitated.centring cimport find_centres
from cymedoids._core.solvers.capacitated.limits cimport Capacities, check_limits, violation
from cymedoids._core.solvers.capacitated.packing cimport pack
from cymedoids._core.solvers.capacitated.transport cimport (
    Allotment,
    Network,
    open_network,
    transport,
)
from cymedoids._core.solvers.clustering cimport (
    ALTERNATE,
    AUTO_METHOD,
    BUILD,
    DISTSUM,
    PLUS_PLUS,
    SWAP,
)
from cymedoids._core.solvers.numbering cimport number_like
from cymedoids._core.solvers.sample.plan cimport swap_is_affordable
from cymedoids._core.solvers.solve cimport solve
from cymedoids._core.source.base cimport (
    all_candidates,
    all_points,
    count_eligible,
    picks_of,
    subset,
    transposed,
    weight_of,
)
from cymedoids._core.source.callables cimport remember_pairs
from cymedoids._core.source.handle cimport Distances
from cymedoids._core.source.matrix cimport is_kept_unasked, keep_if_expensive
from cymedoids._core.tiles cimport plan_scan, scan_rows

from cymedoids._core.solvers.solve import METHODS

cdef enum:
    NONE = -1
    MOST_EFFORT = 4      # of a packing, while none has succeeded
    FEWEST_ATTEMPTS = 4  # descents, before the search says that it found no packing
    PILOT_ROWS = 500
    PILOT_ROWS_A_MEDOID = 20

cdef double SLIGHT_COST = 0.05  # of the limits, as a share of the loss without them

# A run takes about so many rounds. What that leaves to the kicks has bounds in nominal nanoseconds.
cdef double ROUNDS = 15              # and one more for each medoid that may move
cdef double LEAST_ALLOWANCE = 5e6
cdef double MOST_ALLOWANCE = 1e9
cdef double PACKING_ALLOWANCE = 5e8  # unequal demands leave far more to gain
cdef double KICKS_A_CHOICE = 30      # a tiny job has few pairs of a medoid and a candidate to try
cdef double ROUND_NANOSECONDS = 3e3
cdef double COST_NANOSECONDS = 1     # besides the distance

cdef double TOKEN_SHARE = 1e-9       # of the smallest positive weight
cdef double LEAST_GAIN = 1e-5        # of the loss, in a round
cdef double HOPEFUL_ROUNDS = 5       # a descent ends if so many like its last would not catch up
cdef double TOLERANCE = 0.15         # a walk takes a step this much of a cluster's cost uphill

# Where the kicks start from.
cdef struct Foothold:
    intp* medoids
    double* prices
    double loss

cdef struct Search:
    Source* source
    const Options* options
    Capacities capacities
    Allotment allotment
    Network network
    intp* medoids
    intp* tabled           # the medoids whose costs the allotment holds
    intp* centred_labels   # the labels at the last centring
    flag* uncentred        # by cluster
    intp* columns          # the clusters whose costs are being read
    Foothold foothold
    double bar             # a loss below it makes a new foothold
    Clustering* best
    intp n_held            # so many of the first medoids cannot move in this run
    intp n_rounds          # in this run
    double deadline        # it waits until there is something to return
    double token_weight    # in place of 0, so that such a point still prefers a near medoid
    uint64_t seed


cdef void write_costs(void* job, Tile* tile, const real[::by_row, ::1] distances) noexcept nogil:
    cdef const Search* search = <Search*>job
    cdef double[:, ::1] costs = view_2d(
        search.allotment.costs, search.allotment.n_points, search.allotment.n_clusters
    )
    cdef const intp[::1] columns = view(search.columns, distances.shape[1])
    cdef intp row, point, p
    cdef double weight
    for row in range(distances.shape[0]):
        point = tile.first_row + row
        weight = weight_of(search.source, point) or search.token_weight
        for p in range(columns.shape[0]):
            costs[point, columns[p]] = weight * max(distances[row, p], 0)


cdef void follow_medoids(Team* team, Search* search) noexcept nogil:
    """Bring the allotment's costs and limits up to date with the medoids that moved."""
    cdef Allotment* allotment = &search.allotment
    cdef const Source* source = search.source
    cdef intp k = allotment.n_clusters, count = 0, c
    cdef intp[::1] medoids = view(search.medoids, k), moved = new_indices(team, k)
    if team.status:
        return
    for c in range(k):
        if medoids[c] != search.tabled[c]:
            search.columns[count], moved[count] = c, medoids[c]
            allotment.most[c] = search.capacities.most[medoids[c]]
            search.tabled[c] = medoids[c]
            count += 1
    if count > 0:
        scan_rows(team, plan_scan(
            source, all_points(source), picks_of(moved[:count]),
            write_costs[float], write_costs[double], search,
        ))
    release(team, address(moved))
    allotment.work += ROUND_NANOSECONDS
    allotment.work += <double>source.n_points * count * (source.nanoseconds + COST_NANOSECONDS)
    if source.same_points:
        fill(view(allotment.pinned, source.n_points), False)
        for c in range(k):
            allotment.pinned[medoids[c]], allotment.labels[medoids[c]] = True, c
            allotment.costs[medoids[c] * k + c] = 0


cdef double loss_of(const Source* source, const Allotment* allotment) noexcept nogil:
    cdef double loss = 0, lost = 0, term, total
    cdef intp point
    for point in range(allotment.n_points):  # Kahan's sum
        if weight_of(source, point) == 0:
            continue
        term = allotment.costs[point * allotment.n_clusters + allotment.labels[point]] - lost
        total = loss + term
        lost = (total - loss) - term
        loss = total
    return loss


cdef double assign_within_limits(Team* team, Search* search) noexcept nogil:
    """Keep the assignment if it is below the bar. Returns a lower bound for these medoids."""
    cdef Allotment* allotment = &search.allotment
    cdef intp n = allotment.n_points, k = allotment.n_clusters, effort = 1
    follow_medoids(team, search)
    cdef double bound = transport(team, &search.network), bar = search.bar
    if bound >= bar:
        return bound
    while not (search.capacities.unit or pack(team, allotment, bar - bound, effort, &search.seed)):
        if bar < INFINITY or effort >= MOST_EFFORT or team.status:
            return bound
        effort *= 4
    cdef double loss = loss_of(search.source, allotment)
    cdef Foothold* foothold = &search.foothold
    if loss < bar:
        foothold.loss = search.bar = loss
        copy(view(foothold.medoids, k), view(search.medoids, k))
        copy(view(foothold.prices, k), view(allotment.prices, k))
    if loss + tie_width(loss) < search.best.loss:
        search.best.loss, team.deadline = loss, search.deadline
        copy(view(search.best.medoids, k), view(search.medoids, k))
        copy(view(search.best.labels, n), view(allotment.labels, n))
    return bound


cdef bint replace_medoid(Search* search, intp c, intp candidate) noexcept nogil:
    cdef intp other
    for other in range(search.allotment.n_clusters):
        if search.medoids[other] == candidate:
            return False
    search.medoids[c] = candidate
    search.best.n_swaps += 1
    return True


cdef bint centre_medoids(Team* team, Search* search) noexcept nogil:
    """Of the clusters whose members changed. Returns whether any moved."""
    cdef intp n = search.allotment.n_points, k = search.allotment.n_clusters, point, c
    cdef intp[::1] labels = view(search.allotment.labels, n), old = view(search.centred_labels, n)
    cdef intp[::1] medoids = view(search.medoids, k), centres = new_indices(team, k)
    cdef flag[::1] wanted = view(search.uncentred, k)
    cdef bint moved = False
    for point in range(n):
        if labels[point] != old[point]:
            wanted[labels[point]] = wanted[old[point]] = True
    copy(old, labels)
    fill(wanted[:search.n_held], False)
    find_centres(
        team, search.source, &search.capacities, &search.allotment, medoids, wanted,
        random_bits(&search.seed), centres,
    )
    if team.status:
        return False
    for c in range(k):
        moved |= centres[c] != medoids[c] and replace_medoid(search, c, centres[c])
        wanted[c] = centres[c] != medoids[c]
    release(team, address(centres))
    return moved


cdef bint descend(Team* team, Search* search, double bar) noexcept nogil:
    """Returns False if it was stopped."""
    search.bar = bar
    cdef double bound = assign_within_limits(team, search), gain = INFINITY, before
    if search.foothold.loss == INFINITY:
        return not team.status  # other medoids are likelier to allow a packing than nearby ones
    while gain > LEAST_GAIN * bound and bound - HOPEFUL_ROUNDS * gain < search.bar:
        if search.n_rounds == search.options.max_iter or team.status:
            return False
        search.n_rounds += 1
        report(
            team, "sizes", search.n_rounds, 0,
            search.best.loss if search.best.loss < INFINITY else NAN,
        )
        if not centre_medoids(team, search):
            break
        before, bound = bound, assign_within_limits(team, search)
        gain = before - bound
    return not team.status


cdef double room_of(const Search* search) noexcept nogil:
    cdef double room = 0
    cdef intp c
    for c in range(search.allotment.n_clusters):
        room += search.capacities.most[search.medoids[c]]
    return room


cdef void make_room(Team* team, Search* search) noexcept nogil:
    """Exchange the smallest medoids for the largest candidates until they can hold every point."""
    cdef const Capacities* capacities = &search.capacities
    cdef intp m = search.source.n_candidates, k = search.allotment.n_clusters, smallest, c, j
    cdef const intp* medoids = search.medoids
    cdef intp n_held = search.n_held
    if not violation(capacities.total, 0, room_of(search)):
        return
    cdef Ranked* ranking = <Ranked*>allocate(team, m, sizeof(Ranked))
    if team.status:
        return
    for j in range(m):
        ranking[j] = Ranked(-capacities.most[j] if capacities.eligible[j] else INFINITY, j)
    sort_ranked(ranking, m)
    for j in range(m):
        if n_held == k or not violation(capacities.total, 0, room_of(search)):
            break
        smallest = n_held
        for c in range(n_held, k):
            if capacities.most[medoids[c]] < capacities.most[medoids[smallest]]:
                smallest = c
        if -ranking[j].key > capacities.most[medoids[smallest]]:
            replace_medoid(search, smallest, ranking[j].index)
            search.uncentred[smallest] = True
    release(team, ranking)


cdef intp cluster_near(Team* team, const Search* search, intp candidate) noexcept nogil:
    cdef Source flipped = transposed(search.source)
    cdef intp point = candidate
    cdef double distance
    if not flipped.same_points:
        find_nearest(
            team, &flipped, span(candidate, 1), all_candidates(&flipped),
            view(&point, 1), view(&distance, 1),
        )
    return 0 if team.status else search.allotment.labels[point]


cdef void kick(Team* team, Search* search) noexcept nogil:
    """From the foothold, put a random candidate in place of its own medoid or of a cheap one."""
    cdef intp k = search.allotment.n_clusters, n_held = search.n_held, near, c, other
    cdef double[::1] prices = view(search.allotment.prices, k)
    if search.foothold.loss < INFINITY:
        copy(view(search.medoids, k), view(search.foothold.medoids, k))
        copy(prices, view(search.foothold.prices, k))
    cdef intp candidate = random_below(&search.seed, search.source.n_candidates)
    while not search.capacities.eligible[candidate]:
        candidate = random_below(&search.seed, search.source.n_candidates)
    c = near = cluster_near(team, search, candidate)
    if n_held == k:
        return
    if c < n_held or random_below(&search.seed, 2):
        c = n_held + random_below(&search.seed, k - n_held)
        other = n_held + random_below(&search.seed, k - n_held)
        c = other if prices[other] < prices[c] else c
    replace_medoid(search, c, candidate)
    prices[c], search.uncentred[c] = prices[near], True
    make_room(team, search)


cdef bint improve(Team* team, Search* search) noexcept nogil:
    """One run from the search's medoids. Returns False if it was stopped."""
    cdef Allotment* allotment = &search.allotment
    cdef intp k = allotment.n_clusters, n_free = k - search.n_held, n_kicks = 0
    cdef double began = allotment.work, slack
    cdef bint finished = descend(team, search, INFINITY)

    cdef double a_round = (allotment.work - began) / (search.n_rounds + 1)
    cdef double allowance = min((ROUNDS + n_free - search.n_rounds) * a_round, MOST_ALLOWANCE)
    allowance = max(allowance, LEAST_ALLOWANCE if search.capacities.unit else PACKING_ALLOWANCE)
    cdef double end = allotment.work + allowance, left = 1
    cdef double most_kicks = KICKS_A_CHOICE * n_free * search.source.n_candidates
    while finished and search.best.loss > 0:
        left = min((end - allotment.work) / allowance, 1 - n_kicks / max(most_kicks, 1.0))
        if search.best.loss < INFINITY:
            if left <= 0 or search.options.method == ALTERNATE:
                break
        elif left <= 0 and n_kicks >= FEWEST_ATTEMPTS:
            break
        n_kicks += 1
        slack = TOLERANCE / k * max(left, 0.0) * random_fraction(&search.seed)
        kick(team, search)
        finished = descend(team, search, search.foothold.loss * (1 + slack))
    search.best.n_iter += search.n_rounds
    return finished


cdef void solve_without_limits(
    Team* team, Search* search, const Source* source, Options options
) noexcept nogil:
    """Complete and improve the search's medoids, in at most half of the time that is left."""
    cdef Clustering start
    start.medoids, start.labels = search.medoids, search.allotment.labels
    options.n_init, options.time_limit = 1, max(search.deadline - seconds(), 0.0) / 2
    team.keep_progress = True
    solve(team, source, &options, &start)
    team.keep_progress = False
    remember_pairs(source, True)
    if not team.status:
        team.deadline = search.deadline if search.best.loss < INFINITY else INFINITY
        search.best.method = start.method
        make_room(team, search)


cdef bint pilot_suffices(Team* team, Search* search, Options options) noexcept nogil:
    """Find medoids on a sample. Limits that cost much would undo a finer search without them."""
    cdef const Source* source = search.source
    cdef intp n = source.n_points, k = options.n_clusters, p
    cdef intp size = max(<intp>PILOT_ROWS, PILOT_ROWS_A_MEDOID * k)
    cdef bint swaps = options.method == SWAP or (
        options.method == AUTO_METHOD and swap_is_affordable(source, k)
    )
    if not swaps or options.max_iter == 0 or n < 2 * size:
        return False
    cdef int64_t mark = memory_mark(team)
    cdef intp[::1] rows = new_indices(team, size), labels = new_indices(team, n)
    for p in range(rows.shape[0]):
        rows[p] = p * n // size + random_below(&search.seed, n // size)
    cdef Source sample = subset(team, source, picks_of(rows), all_candidates(source))
    options.method = SWAP
    solve_without_limits(team, search, &sample, options)
    if team.status:
        return True
    cdef double unlimited = assign(team, source, listing(search.medoids, k), labels)
    release_since(team, mark)
    follow_medoids(team, search)
    return transport(team, &search.network) > (1 + SLIGHT_COST) * unlimited


cdef void find_start(Team* team, Search* search, const intp[::1] given, intp run) noexcept nogil:
    cdef Options options = search.options[0]
    cdef intp k = options.n_clusters, c
    search.foothold.loss, search.n_rounds, options.n_given = INFINITY, 0, options.n_fixed
    fill(view(search.allotment.prices, k + 1), 0)
    fill(view(search.uncentred, k), True)
    copy(view(search.medoids, k), given)
    for c in range(options.n_fixed, given.shape[0]):
        if run == 0 and search.capacities.eligible[given[c]]:
            search.medoids[options.n_given] = given[c]
            options.n_given += 1
    search.n_held = options.n_given if options.max_iter == 0 else options.n_fixed
    if options.n_given == k or options.method == ALTERNATE:
        options.max_iter = 0
    if run > 0:
        options.seed = random_bits(&search.seed)
        options.start = PLUS_PLUS if options.start in (BUILD, DISTSUM) else options.start
    if options.n_given > options.n_fixed or not pilot_suffices(team, search, options):
        solve_without_limits(team, search, search.source, options)


cdef void open_search(Team* team, Search* search) noexcept nogil:
    cdef intp n = search.source.n_points, k = search.options.n_clusters, point
    cdef double lightest = INFINITY
    for point in range(n):
        lightest = min(lightest, weight_of(search.source, point) or INFINITY)
    search.token_weight = TOKEN_SHARE * lightest
    search.allotment = Allotment(
        n, k, address(new_doubles(team, n * k)), search.capacities.demands,
        address(new_flags(team, n)), search.capacities.least, address(new_doubles(team, k)),
        address(new_doubles(team, k + 1)), address(new_doubles(team, k)),
        address(new_indices(team, n)), 0,
    )
    search.network = open_network(team, &search.allotment, search.capacities.unit)
    search.medoids, search.tabled = address(new_indices(team, k)), address(new_indices(team, k))
    search.centred_labels = address(new_counts(team, n))
    search.uncentred, search.columns = address(new_flags(team, k)), address(new_indices(team, k))
    search.foothold = Foothold(address(new_indices(team, k)), address(new_doubles(team, k)), 0)
    fill(view(search.tabled, k), NONE)


cdef void renumber(
    Team* team, const Source* source, const intp[::1] given, intp k, Clustering* result
) noexcept nogil:
    """`number_like`, with labels that follow their medoids instead of the nearest."""
    cdef intp[::1] medoids = view(result.medoids, k), labels = view(result.labels, source.n_points)
    cdef intp[::1] places = new_indices(team, source.n_candidates), before = new_indices(team, k)
    cdef intp c, point
    if team.status:
        return
    copy(before, medoids)
    if number_like(team, source, given, medoids):
        for c in range(k):
            places[medoids[c]] = c
        for point in range(labels.shape[0]):
            labels[point] = places[before[labels[point]]]


cdef void solve_within_limits(
    Team* team, const Source* given_source, const Options* options, const Limits* limits,
    Clustering* result, double* costs=NULL,
) noexcept nogil:
    """As `solve`. The time limit never ends it before it has an assignment within the limits."""
    cdef int64_t mark = memory_mark(team)
    cdef Source source = given_source[0]
    cdef intp k = options.n_clusters, run
    cdef intp n_held = options.n_given if options.max_iter == 0 else options.n_fixed
    cdef intp[::1] given = new_indices(team, options.n_given)
    cdef Search search
    if team.status:
        return
    copy(given, view(result.medoids, options.n_given))
    search.source, search.options, search.best = &source, options, result
    search.seed, search.deadline = options.seed, seconds() + options.time_limit
    search.capacities = check_limits(team, &source, options, limits, given[:n_held])
    if team.status:
        return
    source.eligible = search.capacities.eligible
    if count_eligible(&source) == source.n_candidates:
        source.eligible = NULL
    open_search(team, &search)
    result.n_medoids, result.loss, result.lower_bound = k, INFINITY, NAN
    result.n_iter, result.n_swaps, result.converged = 0, 0, True
    report(team, "sizes", 0, 0, NAN)
    if options.method in (AUTO_METHOD, SWAP) and options.max_iter != 0:
        # Storing could use up a time limit, which `solve` knows how to avoid.
        if options.time_limit == INFINITY and is_kept_unasked(&source, k):
            keep_if_expensive(team, &source)

    for run in range(max(options.n_init, 1)):
        if team.status:
            break
        find_start(team, &search, given, run)
        result.converged &= not team.status and improve(team, &search)
    result.converged &= not team.status
    set_time_limit(team, INFINITY)
    require(
        team, result.loss < INFINITY,
        "found no way to share a total demand of %.12g among %zd clusters of %.12g to %.12g "
        "without splitting a row; there may be none, so loosen min_size or max_size",
        search.capacities.total, k, search.capacities.least,
        kernels.largest_magnitude(search.capacities.most, FLOAT64, source.n_candidates),
    )
    if options.n_given > options.n_fixed:
        renumber(team, &source, given, k, result)
    if costs != NULL and not team.status:
        own_distances(
            team, &source, view(result.medoids, k), view(result.labels, source.n_points),
            view(costs, source.n_points),
        )
    report(team, "done", 1, 1, result.loss)
    release_since(team, mark)


def cluster_within_limits(
    Call call, Distances distances, Options options, intp[::1] medoids, intp[::1] labels,
    double[::1] costs, double min_size, double max_size, const double[::1] max_sizes,
    const double[::1] demands,
):
    """`cluster`, with the fields of `Limits`."""
    cdef Limits limits = Limits(min_size, max_size, address(max_sizes), address(demands))
    cdef Clustering result
    cdef double* wanted = NULL if costs is None else &costs[0]
    result.medoids, result.labels = &medoids[0], &labels[0]
    with call, nogil:
        solve_within_limits(&call.team, &distances.source, &options, &limits, &result, wanted)
    return {
        "n_medoids": result.n_medoids,
        "loss": result.loss,
        "lower_bound": None,
        "method": list(METHODS)[<int>result.method],
        "n_iter": result.n_iter,
        "n_swaps": result.n_swaps,
        "converged": result.converged,
    }
