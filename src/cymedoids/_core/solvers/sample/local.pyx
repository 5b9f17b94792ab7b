"""Rounds of exchanges among all the rows of a source, each judged only by the points near it."""

from libc.math cimport INFINITY, NAN
from libc.stdint cimport int64_t

from cymedoids._core.assignment cimport find_nearest, settle_labels
from cymedoids._core.runtime.ordering cimport Groups
from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.rng cimport random_bits
from cymedoids._core.runtime.team cimport allocate, memory_mark, release_since
from cymedoids._core.runtime.views cimport address, copy, new_doubles, new_indices, view, view_2d
from cymedoids._core.simd.table cimport SQUARES, span
from cymedoids._core.solvers.sample.draw cimport Sample, draw_sample, sampled, select_points
from cymedoids._core.solvers.sample.exchange cimport NO_SLOT, Effort, Move, exchange_on_lists
from cymedoids._core.solvers.sample.guess cimport guess_nearest_few
from cymedoids._core.solvers.sample.labels cimport label_from_links
from cymedoids._core.solvers.sample.lists cimport Lists, load_lists
from cymedoids._core.solvers.sample.nearest cimport (
    find_nearest_few,
    link_sample,
    update_nearest_few,
)
from cymedoids._core.solvers.sample.neighbours cimport (
    N_NEAREST,
    Neighbours,
    count_links,
    distance_of,
    index_of,
    link_back,
    nearest_of,
)
from cymedoids._core.solvers.sample.nominate cimport MOST_NOMINEES, nominate
from cymedoids._core.solvers.sample.plan cimport (
    are_judges_few,
    count_judges,
    is_round_cheap,
    lists_to_complete,
    sample_size,
)
from cymedoids._core.solvers.sample.rounds cimport (
    LEAST_GAIN,
    Passes,
    Proposal,
    Snapshot,
    open_snapshot,
    restore,
    run_rounds,
    take_snapshot,
)
from cymedoids._core.source.base cimport COARSE, picks_of, weight_of
from cymedoids._core.source.coarse cimport Errors, coarse

cdef double MOST_ROUNDING = 0.1  # of a typical point's distance from its medoid
cdef double LINKS_WITHOUT_GROUPS = 5  # a point's; it has 3 or 4 in clear groups or few dimensions
cdef double SMALL_GAIN = 0.01    # after a larger one, more rounds follow anyway

# The gains that are worth another round.
cdef double LEAST_PILOT_GAIN = 0.01
cdef double LEAST_SAMPLED_GAIN = 6e-3  # a sample expects more than it gets
cdef double LEAST_CHEAP_GAIN = 4e-4

cdef struct LocalSearch:
    Team* team
    const Source* source  # the exact one, or its coarse form
    const Source* exact
    Errors errors         # of the coarse one
    const Options* options
    Role role
    uint64_t* seed
    Clustering* result
    intp* homes           # by point, as of the last survey
    double* costs
    uint64_t* nearest     # by point; NULL if a sample judges
    intp* linked          # the medoids that those links lead to
    bint has_links        # and they are no guess
    bint may_guess
    bint is_rough         # the start is
    bint is_cheap         # a round is
    bint is_exact         # the homes and costs are, for the present medoids
    Snapshot snapshot


cdef void link_points(LocalSearch* search) noexcept nogil:
    cdef Team* team = search.team
    cdef intp n = search.source.n_points, k = search.options.n_clusters
    cdef uint64_t[:, ::1] nearest = view_2d(search.nearest, n, N_NEAREST)
    cdef intp[::1] medoids = view(search.result.medoids, k), linked = view(search.linked, k)
    if search.has_links:
        update_nearest_few(team, search.source, linked, medoids, nearest)
    elif not (search.may_guess and guess_nearest_few(team, search.source, medoids, nearest)):
        find_nearest_few(team, search.source, span(0, n), medoids, nearest)
        search.has_links = True
    search.may_guess = False
    copy(linked, medoids)


cdef double survey(void* job) noexcept nogil:
    """Goes over to exact distances for good once the coarse ones cannot tell the costs."""
    cdef LocalSearch* search = <LocalSearch*>job
    cdef const Source* source = search.source
    cdef intp n = source.n_points, k = search.options.n_clusters, point
    cdef const uint64_t[:, ::1] nearest = view_2d(search.nearest, n, N_NEAREST)
    cdef intp[::1] medoids = view(search.result.medoids, k), homes = view(search.homes, n)
    cdef double[::1] costs = view(search.costs, n)
    cdef double most_rounding = MOST_ROUNDING ** (2 if source.metric.kernel == SQUARES else 1)
    cdef double loss = 0, weight = 0
    if search.nearest == NULL:
        find_nearest(search.team, source, span(0, n), picks_of(medoids), homes, costs)
    else:
        link_points(search)
    if search.team.status:
        return NAN
    for point in range(nearest.shape[0]):
        homes[point], costs[point] = index_of(nearest[point, 0]), distance_of(nearest[point, 0])
    search.is_exact = search.nearest == NULL and source.kind != COARSE
    if search.is_exact:
        return settle_labels(source, picks_of(medoids), homes, costs)
    for point in range(n):
        loss += weight_of(source, point) * costs[point]
        weight += weight_of(source, point)
    if search.errors.typical * weight > most_rounding * loss:
        search.source, search.errors, search.has_links = search.exact, Errors(0, NULL), False
        return survey(job)
    return loss


cdef double conclude(void* job, double expected) noexcept nogil:
    cdef LocalSearch* search = <LocalSearch*>job
    cdef Team* team = search.team
    cdef intp n = search.source.n_points, k = search.options.n_clusters
    cdef intp[::1] medoids = view(search.result.medoids, k), labels = view(search.homes, n)
    cdef double[::1] costs = view(search.costs, n)
    cdef bint uses_links = search.has_links and search.source.kind == COARSE
    if search.role != WHOLE:
        return expected
    if uses_links:
        link_points(search)
    if uses_links and not team.status:
        label_from_links(
            team, search.exact, view(search.errors.by_point, n), medoids,
            view_2d(search.nearest, n, N_NEAREST), labels, costs,
        )
    elif not team.status:
        find_nearest(team, search.exact, span(0, n), picks_of(medoids), labels, costs)
    search.is_exact = True
    return NAN if team.status else settle_labels(search.exact, picks_of(medoids), labels, costs)


cdef inline intp round_of(const LocalSearch* search) noexcept nogil:
    """A start that is not rough has had its first round elsewhere."""
    return search.result.n_iter + (not search.is_rough)


cdef Sample draw_judges(LocalSearch* search) noexcept nogil:
    cdef intp n = search.source.n_points, k = search.options.n_clusters
    cdef const intp[::1] medoids = view(search.result.medoids, k)
    cdef const double[::1] weights = draw_sample(
        search.team, search.source, medoids, view(search.homes, n), view(search.costs, n),
        count_judges(n, k, round_of(search)), random_bits(search.seed),
    )
    return select_points(search.team, search.source, weights, medoids[:0])


cdef Effort choose_effort(
    const LocalSearch* search, const Source* judged, const Neighbours* neighbours
) noexcept nogil:
    cdef intp n = neighbours.n_points, k = neighbours.k
    cdef bint is_first = round_of(search) == 0
    # Among tiny clusters a point has few links in any data.
    cdef bint is_diffuse = (
        count_links(neighbours) > LINKS_WITHOUT_GROUPS * n or n <= MOST_NOMINEES * k
    )
    cdef Effort effort = Effort(0, LEAST_GAIN)
    if search.role == PILOT:
        return effort
    if is_diffuse and k > N_NEAREST:
        effort.n_completed = lists_to_complete(judged, k, is_first)
    if search.is_cheap or not is_diffuse:
        effort.least_saving = LEAST_CHEAP_GAIN / 2
    elif is_first and search.nearest != NULL:  # another round follows anyway
        effort.least_saving = 1
    return effort


cdef inline bint is_nearly_done(const LocalSearch* search, double loss) noexcept nogil:
    return loss > (1 - SMALL_GAIN) * search.result.loss


cdef double make_exchanges(LocalSearch* search, double loss, Move* gamble) noexcept nogil:
    """After a survey that gave this loss. Returns the one that the lists promise."""
    cdef Team* team = search.team
    cdef int64_t mark = memory_mark(team)
    cdef Source judged = search.source[0]
    cdef intp n = judged.n_points, k = search.options.n_clusters, slot
    cdef uint64_t[:, ::1] nearest = view_2d(search.nearest, n, N_NEAREST)
    cdef intp[::1] medoids = view(search.result.medoids, k), homes = view(search.homes, n)
    cdef const double[::1] costs = view(search.costs, n)
    cdef Sample judges = Sample(span(0, n), judged.weights)
    cdef Neighbours neighbours
    cdef Groups nominees
    cdef Lists lists
    search.is_exact = False
    if search.nearest == NULL:
        judges = draw_judges(search)
        judged = sampled(team, search.source, judges, span(0, n))
        nearest = link_sample(team, &judged, judges.points, medoids, homes, costs)
    for slot in range(k):
        homes[medoids[slot]] = k
    if not team.status:
        neighbours = link_back(team, &judged, nearest, k)
    if not team.status:
        nominees = nominate(team, &judged, &neighbours, homes, costs, random_bits(search.seed))
    if not team.status:
        lists = load_lists(
            team, &judged, judges.points, &neighbours, medoids, nominees, random_bits(search.seed)
        )
    if not team.status:
        loss *= exchange_on_lists(
            team, &judged, lists, nearest_of(&neighbours), medoids, search.options.n_fixed,
            choose_effort(search, &judged, &neighbours), &search.result.n_swaps, gamble,
        )
    release_since(team, mark)
    return loss


cdef double try_gamble(LocalSearch* search, Move gamble, double loss) noexcept nogil:
    """Keeps it if, with the exchanges that follow it, it beats this loss."""
    cdef Team* team = search.team
    cdef Snapshot safe = open_snapshot(team, search.result, search.options.n_clusters)
    if team.status:
        return loss
    take_snapshot(&safe)
    search.result.medoids[gamble.slot] = gamble.candidate
    cdef double trial = survey(search)
    if not team.status:
        trial = make_exchanges(search, trial, &gamble)
    if team.status or trial >= loss:
        restore(&safe)
        return loss
    return trial


cdef Proposal propose(void* job) noexcept nogil:
    cdef LocalSearch* search = <LocalSearch*>job
    cdef Move gamble = Move(NO_SLOT, 0)
    take_snapshot(&search.snapshot)
    cdef double loss = make_exchanges(search, search.result.loss, &gamble)
    if gamble.slot != NO_SLOT and is_nearly_done(search, loss):
        loss = try_gamble(search, gamble, loss)
    if search.is_cheap and search.nearest == NULL and are_judges_few(
        search.source.n_points, search.options.n_clusters, round_of(search)
    ):
        return Proposal(loss, INFINITY)
    return Proposal(loss, NAN)


cdef void undo(void* job) noexcept nogil:
    cdef LocalSearch* search = <LocalSearch*>job
    restore(&search.snapshot)
    search.is_exact = False


cdef Passes passes_of(LocalSearch* search) noexcept nogil:
    cdef Passes passes = Passes(search, survey, propose, conclude, NULL, LEAST_GAIN, False)
    if search.nearest == NULL:
        passes.undo = undo
    if search.role == PILOT:
        passes.least_gain = LEAST_PILOT_GAIN
    elif search.is_cheap:
        passes.least_gain, passes.is_cheap = LEAST_CHEAP_GAIN, True
    elif search.role == WHOLE and search.nearest == NULL:
        passes.least_gain = LEAST_SAMPLED_GAIN
    return passes


cdef double search_locally(
    Team* team, const Source* source, const Options* options, Role role, bint is_rough,
    uint64_t* seed, Clustering* result,
) noexcept nogil:
    """Improve the medoids of a source whose candidates are its points, by `run_rounds`.

    If they are rough, the first round may be careless, and even make them worse.
    """
    cdef int64_t mark = memory_mark(team)
    cdef intp n = source.n_points, k = options.n_clusters
    cdef Errors errors
    cdef Source rounded = coarse(team, source, &errors)
    cdef double* costs = result.costs if result.costs != NULL else address(new_doubles(team, n))
    cdef intp[::1] linked = new_indices(team, k)
    cdef Snapshot snapshot = open_snapshot(team, result, k)
    cdef bint is_cheap = role == WHOLE and is_round_cheap(source, k)
    cdef LocalSearch search = LocalSearch(
        team, &rounded, source, errors, options, role, seed, result,
        homes=result.labels, costs=costs, nearest=NULL, linked=address(linked), has_links=False,
        may_guess=is_rough and options.max_iter != 1, is_exact=False, snapshot=snapshot,
        is_rough=is_rough, is_cheap=is_cheap,
    )
    cdef double later_gain = 0
    if sample_size(n, k) == n:
        search.nearest = <uint64_t*>allocate(team, n * N_NEAREST, sizeof(uint64_t))
    if not team.status:
        later_gain = run_rounds(team, passes_of(&search), options, result)
    if not (team.status or search.is_exact):
        result.loss = conclude(&search, result.loss)
    release_since(team, mark)
    return later_gain
