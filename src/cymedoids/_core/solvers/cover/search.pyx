"""The search for a cover.

Exchanges cover the graph's clients. A pass over all the points then finds those that are still
beyond the radius, and some of each cluster join the graph. So it holds only the points that matter.
"""

from libc.float cimport DBL_MAX
from libc.math cimport INFINITY, NAN, nextafter
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memset

from cymedoids._core.checks cimport require
from cymedoids._core.runtime.call cimport Call
from cymedoids._core.runtime.ordering cimport position_of
from cymedoids._core.runtime.platform cimport seconds
from cymedoids._core.runtime.rng cimport random_below
from cymedoids._core.runtime.team cimport (
    memory_mark,
    release,
    release_since,
    report,
    set_time_limit,
)
from cymedoids._core.runtime.views cimport (
    address,
    copy,
    flag,
    new_counts,
    new_flags,
    new_indices,
    view,
)
from cymedoids._core.simd.table cimport Picks, pick, span
from cymedoids._core.solvers.clustering cimport AUTO_METHOD, PLUS_PLUS
from cymedoids._core.solvers.cover.exchanges cimport (
    Exchanges,
    close_sites,
    exchange_until_covered,
    open_exchanges,
    open_greedily,
    recount,
)
from cymedoids._core.solvers.cover.graph cimport Graph, add_clients, open_graph, set_radius
from cymedoids._core.solvers.cover.mending cimport require_allowed_plan
from cymedoids._core.solvers.cover.plan cimport (
    Plan,
    cover_greedily,
    follow,
    is_beyond,
    open_plan,
    spread,
)
from cymedoids._core.solvers.starts cimport choose_start
from cymedoids._core.source.base cimport count_eligible, is_eligible, picks_of, set_ceiling
from cymedoids._core.source.bit_rows cimport keep_as_words
from cymedoids._core.source.callables cimport remember_pairs
from cymedoids._core.source.forbidden cimport admit_infinity
from cymedoids._core.source.handle cimport Distances
from cymedoids._core.source.matrix cimport is_kept_unasked, keep_if_expensive

cdef enum:
    # More candidates than this are thinned, but each cluster keeps a few.
    MOST_SITES = 32768
    FEWEST_SITES_A_CLUSTER = 16
    NO_RADIUS = -1
    N_STEPS = 5
    FEW_MEDOIDS = 32
    FIRST_CLIENTS_A_CLUSTER = 32
    CLIENTS_PER_NEW_ONE = 6  # so the graph grows by about a sixth in a round
    CANDIDATES_A_MEDOID_TO_STORE = 64  # with no more, the rounds would measure every pair anyway

# By how much each attempt tries to lower the radius. A failure leads to the next step.
cdef double[<int>N_STEPS] STEPS = [0.1, 0.03, 0.01, 0.003, 0]

# Work is counted in links that were followed, not in seconds, so that results can be repeated.
cdef double WORK_A_POINT = 1e4
cdef double MOST_WORK = 1.5e8
cdef double PASS_WORK_A_POINT = 4  # a round's cost beside its distances
cdef double DISTANCES_A_LINK = 16  # what vector kernels measure in the time of one link
cdef double WHOLE_ROUNDS = 20      # even the largest job can afford this many
cdef double CLOSING_SHARE = 0.25   # of a step's work; the rest mends what the graph did not show
cdef double TALLY_NANOSECONDS = 0.2
cdef double MOST_PASS_NANOSECONDS = 1e9

cdef struct Search:
    Plan plan
    Graph graph
    Exchanges state
    flag* is_client  # by point
    intp* best       # the best medoids so far
    intp k
    double radius    # theirs
    double goal      # the radius that was asked for, or NO_RADIUS
    intp n_rounds


cdef Picks choose_sites(Team* team, const Plan* plan, uint64_t* seed) noexcept nogil:
    """The medoids and the eligible candidates; of too many, a like number from each cluster."""
    cdef const Source* source = plan.source
    cdef intp[::1] sites = new_indices(team, source.n_candidates), sizes = new_counts(team, plan.k)
    cdef flag[::1] is_medoid = new_flags(team, source.n_candidates)
    cdef bint thins = source.same_points and count_eligible(source) > MOST_SITES
    cdef intp share = max(<intp>FEWEST_SITES_A_CLUSTER, MOST_SITES // plan.k), count = 0, c, j
    if team.status:
        return span(0, 0)
    for c in range(plan.k):
        is_medoid[plan.medoids[c]] = True
    if thins:
        for j in range(source.n_candidates):
            sizes[plan.labels[j]] += is_eligible(source, j)
    for j in range(source.n_candidates):
        sites[count] = j
        count += is_medoid[j] != 0 or (
            is_eligible(source, j)
            and (not thins or random_below(seed, sizes[plan.labels[j]]) < share)
        )
    return span(0, count) if count == source.n_candidates else picks_of(sites[:count])


cdef void open_search(Team* team, Search* search, intp n_fixed, uint64_t seed) noexcept nogil:
    """Begin with the plan's medoids."""
    cdef const Plan* plan = &search.plan
    cdef intp c
    search.graph = open_graph(team, plan.source, choose_sites(team, plan, &seed))
    search.state = open_exchanges(team, &search.graph, n_fixed, seed)
    search.is_client = address(new_flags(team, plan.source.n_points))
    if not team.status:
        search.state.n_open = plan.k
        for c in range(plan.k):
            search.state.opened[c] = position_of(search.graph.sites, plan.medoids[c])


cdef void keep_if_better(Team* team, Search* search) noexcept nogil:
    cdef const Plan* plan = &search.plan
    cdef bint better = plan.radius <= search.radius
    if search.goal != NO_RADIUS:
        better = plan.radius <= search.goal and plan.k <= search.k
    if better and not team.status:
        search.k, search.radius = plan.k, plan.radius
        copy(view(search.best, plan.k), view(plan.medoids, plan.k))


cdef double round_work(const Plan* plan, double n_distances) noexcept nogil:
    return PASS_WORK_A_POINT * plan.source.n_points + n_distances / DISTANCES_A_LINK


cdef void try_on_all(Team* team, Search* search) noexcept nogil:
    """Let the plan follow the open sites, and keep it if it is the best."""
    cdef intp[::1] medoids = new_indices(team, search.state.n_open)
    cdef intp c
    for c in range(medoids.shape[0]):
        medoids[c] = pick(search.graph.sites, search.state.opened[c])
    search.plan.work = 0
    follow(team, &search.plan, medoids)
    search.state.work += round_work(&search.plan, search.plan.work)
    search.n_rounds += 1
    keep_if_better(team, search)
    release(team, address(medoids))


cdef void add_far_points(Team* team, Search* search, double radius, intp share) noexcept nogil:
    """Make clients of points beyond the radius: each cluster's farthest, and others by chance."""
    cdef const Plan* plan = &search.plan
    cdef intp n = plan.source.n_points, count = 0, c, point
    cdef intp[::1] sizes = new_counts(team, plan.k), farthest = new_indices(team, plan.k)
    cdef double reach = max(search.radius, search.goal)
    cdef intp[::1] points = new_indices(team, n)
    cdef flag[::1] is_client = view(search.is_client, n)
    if team.status:
        return
    for point in range(n):
        if is_beyond(plan, point, radius) and not is_client[point]:
            c = plan.labels[point]
            if sizes[c] == 0 or plan.costs[point] > plan.costs[farthest[c]]:
                farthest[c] = point
            sizes[c] += 1
    for point in range(n):
        if is_beyond(plan, point, radius) and not is_client[point]:
            c = plan.labels[point]
            if point == farthest[c] or random_below(&search.state.seed, sizes[c]) < share:
                points[count], is_client[point] = point, True
                count += 1
    add_clients(team, &search.graph, picks_of(points[:count]), reach)
    release(team, address(points))
    release(team, address(farthest))
    release(team, address(sizes))


cdef bint aim_at(Team* team, Search* search, double radius) noexcept nogil:
    if not team.status:
        set_radius(team, &search.graph, radius)
    if not team.status:
        recount(&search.state)
        search.state.work += search.graph.n_links
    return not team.status


cdef bint reach_radius(
    Team* team, Search* search, double radius, double most_work, bint may_open
) noexcept nogil:
    """Exchange medoids, and then open more if it may, until no point is beyond the radius."""
    cdef Exchanges* state = &search.state
    cdef intp share
    while search.plan.radius > radius and not team.status:
        report(team, "cover", search.n_rounds, 0, search.radius)
        share = 1 + search.graph.n_clients // (CLIENTS_PER_NEW_ONE * state.n_open)
        add_far_points(team, search, radius, share)
        if not aim_at(team, search, radius) or state.n_uncovered == 0:
            return False  # the graph is full, or the far points have no site
        if not exchange_until_covered(team, state, most_work) and may_open:
            open_greedily(team, state)
        try_on_all(team, search)
        if state.n_uncovered > 0:
            return False
    return not team.status


cdef double usual_work(const Plan* plan) noexcept nogil:
    cdef double n = plan.source.n_points
    return min(WORK_A_POINT * n, MOST_WORK) + WHOLE_ROUNDS * round_work(plan, n * plan.k)


cdef void lower_radius(Team* team, Search* search) noexcept nogil:
    cdef double work = usual_work(&search.plan), radius
    cdef intp step = 0
    while step < N_STEPS and search.radius > 0 and not team.status:
        radius = nextafter(search.radius * (1 - STEPS[step]), 0)
        step += not reach_radius(team, search, radius, work * (step + 1) / <int>N_STEPS, False)


cdef void lower_count(Team* team, Search* search) noexcept nogil:
    cdef Exchanges* state = &search.state
    cdef double work = usual_work(&search.plan), end
    cdef intp step
    if search.plan.k <= max(state.n_fixed, 1):
        return
    report(team, "cover", 0, 0, search.goal)
    add_far_points(team, search, -INFINITY, FIRST_CLIENTS_A_CLUSTER)
    state.n_open = state.n_fixed
    if aim_at(team, search, search.goal):
        open_greedily(team, state)
    for step in range(N_STEPS):
        end = work * (step + 1) / <int>N_STEPS
        if not aim_at(team, search, search.goal):
            return
        close_sites(team, state, state.work + (end - state.work) * CLOSING_SHARE)
        try_on_all(team, search)
        if not reach_radius(team, search, search.goal, end, True):
            return


cdef void try_greedy_cover(Team* team, Search* search) noexcept nogil:
    """Few medoids mean a dense graph and few exchanges, and then greedy set cover can win."""
    cdef const Source* source = search.plan.source
    cdef double n_pairs = <double>source.n_points * source.n_candidates
    cdef intp n_fixed = search.state.n_fixed
    if team.status or not n_fixed + 1 < search.k <= FEW_MEDOIDS:
        return
    if n_pairs * (source.nanoseconds + TALLY_NANOSECONDS) <= MOST_PASS_NANOSECONDS:
        search.plan = open_plan(team, source, search.plan.labels)
        follow(team, &search.plan, view(search.best, n_fixed))
        cover_greedily(team, &search.plan, search.k - 1, search.goal)
        keep_if_better(team, search)


cdef void find_first_cover(
    Team* team, Search* search, Source* source, const Options* options, bint named, uint64_t* seed
) noexcept nogil:
    cdef Plan* plan = &search.plan
    cdef intp k = 0 if options.free_k else options.n_clusters
    cdef const flag* eligible = source.eligible
    follow(team, plan, view(search.best, options.n_fixed))
    spread(team, plan, k or source.n_candidates, max(search.goal, 0.0))
    if k == 0 and not named:
        source.eligible = NULL
        spread(team, plan, source.n_candidates, search.goal)
        source.eligible = eligible
    if plan.k < k and not team.status:  # the radius cannot fall, so let the others lower the loss
        copy(view(search.best, k), view(plan.medoids, plan.k))
        choose_start(team, source, PLUS_PLUS, view(search.best, k), plan.k, seed)
        follow(team, plan, view(search.best, k))
    if k == 0 and plan.radius > search.goal and not team.status:
        require(
            team, not 0 < source.ceiling <= plan.radius,
            "every candidate is forbidden for row %zd", plan.farthest,
        )
        require(
            team, False, "no candidate lies within the radius of row %zd: its nearest is %g away",
            plan.farthest, plan.radius,
        )
    keep_if_better(team, search)


cdef double cover(
    Team* team, const Source* given, const Options* options, double radius, bint named,
    Clustering* result, double* costs,
) noexcept nogil:
    """Returns the radius. `radius` counts only if k is free. The medoids begin with the fixed ones.

    Unless the caller `named` the eligible candidates, a point that they leave out covers itself.
    """
    cdef int64_t mark = memory_mark(team)
    cdef double deadline = seconds() + options.time_limit
    cdef Source source = given[0]
    cdef uint64_t seed = options.seed
    cdef Search search
    cdef intp point
    memset(&search, 0, sizeof(Search))
    remember_pairs(&source, True)
    keep_as_words(team, &source)
    if admit_infinity(team, &source):
        set_ceiling(&source, INFINITY)
        radius = min(radius, nextafter(source.ceiling, 0))
    search.plan, search.best = open_plan(team, &source, result.labels), result.medoids
    search.goal = min(radius, DBL_MAX) if options.free_k else NO_RADIUS
    search.k, search.radius = source.n_candidates, INFINITY
    if not team.status:
        find_first_cover(team, &search, &source, options, named, &seed)
    if team.status:
        return search.radius

    set_time_limit(team, deadline - seconds())
    if source.n_candidates <= CANDIDATES_A_MEDOID_TO_STORE * search.plan.k and not source.serial:
        if is_kept_unasked(&source, search.plan.k):
            keep_if_expensive(team, &source)
    open_search(team, &search, options.n_fixed, seed)
    if options.free_k:
        lower_count(team, &search)
    else:
        lower_radius(team, &search)
    result.converged = not team.status
    set_time_limit(team, INFINITY)
    if options.free_k and search.plan.k > 0:  # the search may have ended short of a cover
        spread(team, &search.plan, source.n_candidates, search.goal)
        keep_if_better(team, &search)
        if result.converged:
            set_time_limit(team, deadline - seconds())
            try_greedy_cover(team, &search)
            result.converged = not team.status
            set_time_limit(team, INFINITY)
    follow(team, &search.plan, view(search.best, search.k))
    result.n_medoids, result.loss, result.lower_bound = search.k, search.plan.loss, NAN
    if source.highest_finite > 0:
        require_allowed_plan(team, &source, result, view(search.plan.costs, source.n_points))
    if costs != NULL and not team.status:
        for point in range(source.n_points):
            costs[point] = max(search.plan.costs[point], 0.0)
    result.method = AUTO_METHOD
    result.n_iter, result.n_swaps = search.n_rounds, search.state.n_exchanges
    report(team, "done", 1, 1, search.radius)
    release_since(team, mark)
    return search.radius


cdef bint mend(
    Team* team, const Source* source, double radius, intp n_fixed, uint64_t seed, Clustering* result
) noexcept nogil:
    """Exchange medoids until no point is beyond the radius, and say whether that succeeded.

    Only the medoids are valid afterwards.
    """
    cdef int64_t mark = memory_mark(team)
    cdef intp[::1] medoids = view(result.medoids, result.n_medoids)
    cdef Search search
    memset(&search, 0, sizeof(Search))
    search.plan, search.best = open_plan(team, source, result.labels), result.medoids
    search.goal, search.radius, search.k = radius, radius, result.n_medoids
    follow(team, &search.plan, medoids)
    if search.plan.radius > radius and not team.status:
        open_search(team, &search, n_fixed, seed)
        reach_radius(team, &search, radius, usual_work(&search.plan), False)
    if not team.status:
        copy(medoids, view(search.plan.medoids, search.plan.k))
    release_since(team, mark)
    return search.plan.radius <= radius


def find_cover(
    Call call, Distances distances, Options options, double radius, bint named,
    intp[::1] medoids, intp[::1] labels, double[::1] costs,
):
    """Fill in `labels`, `costs` and the first `medoids`. Returns how many, and the other fields."""
    cdef Clustering result
    result.medoids, result.labels = &medoids[0], &labels[0]
    with call, nogil:
        radius = cover(&call.team, &distances.source, &options, radius, named, &result, &costs[0])
    return result.n_medoids, {
        "radius": radius,
        "loss": result.loss,
        "n_iter": result.n_iter,
        "n_swaps": result.n_swaps,
        "converged": result.converged,
    }
