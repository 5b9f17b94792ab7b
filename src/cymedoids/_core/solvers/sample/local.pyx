"""Rounds of exchanges among all the rows of a source, each judged only by the points near it."""

from libc.math cimport INFINITY, NAN
from libc.stdint cimport int64_t

from cymedoids._core.assignment cimport find_nearest
from cymedoids._core.runtime.ordering cimport Groups, position_of
from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.rng cimport random_bits
from cymedoids._core.runtime.team cimport allocate, memory_mark, release_since
from cymedoids._core.runtime.views cimport (
    address,
    flag,
    new_doubles,
    new_flags,
    new_indices,
    view,
    view_2d,
)
from cymedoids._core.simd.table cimport SQUARES, span
from cymedoids._core.solvers.sample.draw cimport draw_sample
from cymedoids._core.solvers.sample.exchange cimport NO_SLOT, Move, exchange_on_lists
from cymedoids._core.solvers.sample.lists cimport Lists, load_lists
from cymedoids._core.solvers.sample.neighbours cimport (
    N_NEAREST,
    Neighbours,
    distance_of,
    find_nearest_few,
    index_of,
    link_back,
    update_nearest_few,
)
from cymedoids._core.solvers.sample.nominate cimport MOST_NOMINEES, nominate
from cymedoids._core.solvers.sample.plan cimport (
    affords_swap_among_nominees,
    is_round_cheap,
    sample_size,
)
from cymedoids._core.solvers.sample.rounds cimport (
    Passes,
    Snapshot,
    open_snapshot,
    restore,
    run_rounds,
    take_snapshot,
)
from cymedoids._core.solvers.swap.search cimport swap_search
from cymedoids._core.source.base cimport picks_of, subset, weight_of
from cymedoids._core.source.coarse cimport coarse

cdef double MOST_ROUNDING = 0.1  # of a typical point's distance from its medoid
cdef double LINKS_WITHOUT_GROUPS = 5  # a point's; it has 3 or 4 in clear groups or few dimensions
cdef double SMALL_GAIN = 0.01    # after a larger one, more rounds follow anyway

cdef struct LocalSearch:
    Team* team
    const Source* source  # the exact one, or its coarse form
    const Source* exact
    double rounding       # of the coarse one
    const Options* options
    uint64_t* seed
    Clustering* result
    uint64_t* nearest     # by point, for those that judge
    intp* homes           # and for all, as of the last survey
    double* costs
    Snapshot snapshot
    bint knows_nearest    # every point has followed the exchanges, and knows a good medoid
    bint may_swap         # see `swap_among`


cdef double survey(void* job) noexcept nogil:
    """Goes over to exact distances for good once the coarse ones cannot tell the costs."""
    cdef LocalSearch* search = <LocalSearch*>job
    cdef const Source* source = search.source
    cdef intp n = source.n_points, k = search.options.n_clusters, point
    cdef uint64_t[:, ::1] nearest = view_2d(search.nearest, n, N_NEAREST)
    cdef intp[::1] medoids = view(search.result.medoids, k), homes = view(search.homes, n)
    cdef double[::1] costs = view(search.costs, n)
    cdef bint is_sampled = sample_size(n, k) < n
    cdef double most_rounding = MOST_ROUNDING ** (2 if source.metric.kernel == SQUARES else 1)
    cdef double loss = 0, weight = 0
    if is_sampled:
        find_nearest(search.team, source, span(0, n), picks_of(medoids), homes, costs)
    elif search.knows_nearest:
        update_nearest_few(search.team, source, medoids, nearest)
    else:
        find_nearest_few(search.team, source, span(0, n), medoids, nearest)
    if search.team.status:
        return NAN
    for point in range(n):
        if not is_sampled:
            homes[point], costs[point] = index_of(nearest[point, 0]), distance_of(nearest[point, 0])
        loss += weight_of(source, point) * costs[point]
        weight += weight_of(source, point)
    if search.rounding * weight > most_rounding * loss:
        search.source, search.rounding = search.exact, 0
        search.knows_nearest = False
        return survey(job)
    return loss


cdef const double* draw_judges(LocalSearch* search) noexcept nogil:
    """Draw a sample, find its points' nearest few medoids, and return every point's weight."""
    cdef Team* team = search.team
    cdef intp n = search.source.n_points, k = search.options.n_clusters, count = 0, point
    cdef const intp[::1] medoids = view(search.result.medoids, k)
    cdef intp[::1] judges = new_indices(team, sample_size(n, k) + k + 1)
    cdef const double[::1] weights = draw_sample(
        team, search.source, medoids, view(search.homes, n), view(search.costs, n),
        sample_size(n, k), random_bits(search.seed),
    )
    if team.status:
        return NULL
    for point in range(n):
        judges[count] = point
        count += weights[point] > 0
    find_nearest_few(
        team, search.source, picks_of(judges[:count]), medoids,
        view_2d(search.nearest, n, N_NEAREST),
    )
    return address(weights)


cdef double swap_among(LocalSearch* search, Lists lists) noexcept nogil:
    """The swap search among the lists' candidates, judged by all the points. Returns the loss.

    In data without groups, a candidate also serves many points beyond its cluster's neighbourhood.
    """
    cdef Team* team = search.team
    cdef intp n = search.source.n_points, k = search.options.n_clusters, count = 0, p
    cdef intp[::1] medoids = view(search.result.medoids, k), positions = new_indices(team, k)
    cdef intp[::1] candidates = new_indices(team, lists.count + 1)
    cdef flag[::1] is_listed = new_flags(team, n)
    cdef Options endless = search.options[0]
    cdef Clustering found = search.result[0]
    cdef bint was_quiet = team.keep_progress
    found.medoids, found.labels = address(positions), address(new_indices(team, n))
    found.n_iter, found.converged, endless.max_iter = 0, False, -1
    if team.status:
        return NAN
    for p in range(lists.count):
        is_listed[lists.of[p].candidate] = True
    for p in range(n):
        candidates[count] = p
        count += is_listed[p]
    for p in range(k):
        positions[p] = position_of(picks_of(candidates[:count]), medoids[p])
    cdef Source among = subset(team, search.source, span(0, n), picks_of(candidates[:count]))
    team.keep_progress = True
    if not team.status:
        swap_search(team, &among, &endless, &found)
    team.keep_progress, search.knows_nearest = was_quiet, False
    if not team.status:
        for p in range(k):
            medoids[p] = candidates[positions[p]]
        search.result.n_swaps = found.n_swaps
    return found.loss


cdef inline bint is_nearly_done(const LocalSearch* search, double loss) noexcept nogil:
    return loss > (1 - SMALL_GAIN) * search.result.loss


cdef double make_exchanges(LocalSearch* search, Move* gamble) noexcept nogil:
    """After a survey. Returns the loss that the lists promise."""
    cdef Team* team = search.team
    cdef int64_t mark = memory_mark(team)
    cdef Source judged = search.source[0]  # with the weights of this round's sample
    cdef intp n = judged.n_points, k = search.options.n_clusters, slot
    cdef uint64_t[:, ::1] nearest = view_2d(search.nearest, n, N_NEAREST)
    cdef intp[::1] medoids = view(search.result.medoids, k), homes = view(search.homes, n)
    cdef double loss = search.result.loss
    cdef Neighbours neighbours
    cdef Groups nominees
    cdef Lists lists
    if sample_size(n, k) < n:
        judged.weights = draw_judges(search)
    for slot in range(k):
        homes[medoids[slot]] = k
    neighbours = link_back(team, &judged, nearest, k)
    if not team.status:
        nominees = nominate(team, &judged, &neighbours, homes, random_bits(search.seed))
    if not team.status:
        lists = load_lists(team, &judged, &neighbours, medoids, nominees, random_bits(search.seed))
    if not team.status:
        loss = exchange_on_lists(
            team, &judged, lists, nearest, medoids, search.options.n_fixed,
            &search.result.n_swaps, gamble,
        )
    search.knows_nearest = True
    if search.may_swap and gamble.slot == NO_SLOT and is_nearly_done(search, loss):
        # Among tiny clusters a point has few links in any data.
        if not team.status and (
            neighbours.starts[k] > LINKS_WITHOUT_GROUPS * n or n <= MOST_NOMINEES * k
        ):
            loss = swap_among(search, lists)
    release_since(team, mark)
    return loss


cdef double propose(void* job) noexcept nogil:
    cdef LocalSearch* search = <LocalSearch*>job
    cdef Team* team = search.team
    cdef Move gamble = Move(NO_SLOT, 0)
    take_snapshot(&search.snapshot)
    cdef double loss = make_exchanges(search, &gamble), trial = INFINITY
    if gamble.slot == NO_SLOT or not is_nearly_done(search, loss):
        return loss
    cdef Snapshot safe = open_snapshot(team, search.result, search.options.n_clusters)
    if team.status:
        return loss
    take_snapshot(&safe)
    search.result.medoids[gamble.slot] = gamble.candidate
    search.knows_nearest = False
    survey(job)
    if not team.status:
        trial = make_exchanges(search, &gamble)
    if team.status or trial >= loss:
        restore(&safe)
        search.knows_nearest = False
    return min(loss, trial)


cdef void undo(void* job) noexcept nogil:
    restore(&(<LocalSearch*>job).snapshot)


cdef void search_locally(
    Team* team, const Source* source, const Options* options, bint is_pilot, uint64_t* seed,
    Clustering* result,
) noexcept nogil:
    """Improve the medoids of a source whose candidates are its points. It leaves no labels."""
    cdef int64_t mark = memory_mark(team)
    cdef intp n = source.n_points, k = options.n_clusters
    cdef double rounding
    cdef Source rough = coarse(team, source, &rounding)
    cdef LocalSearch search = LocalSearch(
        team, &rough, source, rounding, options, seed, result,
        <uint64_t*>allocate(team, n * N_NEAREST, sizeof(uint64_t)),
        address(new_indices(team, n)), address(new_doubles(team, n)),
        open_snapshot(team, result, k), False,
        not is_pilot and affords_swap_among_nominees(&rough, k),
    )
    cdef Passes passes = Passes(&search, survey, propose, undo, is_round_cheap(source, k))
    if sample_size(n, k) == n:
        passes.undo = NULL
    if not team.status:
        run_rounds(team, passes, options, result)
    release_since(team, mark)
