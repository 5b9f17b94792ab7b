"""Rounds of exchanges among all the rows of a source, each judged only by the points near it."""

from libc.math cimport INFINITY, NAN
from libc.stdint cimport int64_t

from cymedoids._core.runtime.ordering cimport Groups
from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.rng cimport random_bits
from cymedoids._core.runtime.team cimport memory_mark, release_since
from cymedoids._core.runtime.views cimport view, view_2d
from cymedoids._core.simd.table cimport span
from cymedoids._core.solvers.sample.draw cimport Sample, draw_sample, sampled, select_points
from cymedoids._core.solvers.sample.exchange cimport NO_SLOT, Effort, Move, exchange_on_lists
from cymedoids._core.solvers.sample.lists cimport Lists, load_lists
from cymedoids._core.solvers.sample.nearest cimport link_sample
from cymedoids._core.solvers.sample.neighbours cimport (
    N_NEAREST,
    Neighbours,
    count_links,
    link_back,
    nearest_of,
)
from cymedoids._core.solvers.sample.nominate cimport MOST_NOMINEES, nominate
from cymedoids._core.solvers.sample.plan cimport (
    are_judges_few,
    count_judges,
    has_few_features,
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
from cymedoids._core.solvers.sample.survey cimport (
    Survey,
    open_survey,
    survey_exactly,
    survey_roughly,
)

cdef double LINKS_WITHOUT_GROUPS = 5  # a point's; it has 3 or 4 in clear groups or few dimensions
cdef double SMALL_GAIN = 0.01   # after a larger one, more rounds follow anyway
cdef double LARGE_GAIN = 0.015  # may be from only some of many small groups

# The gains that are worth another round.
cdef double LEAST_PILOT_GAIN = 0.01
cdef double LEAST_SAMPLED_GAIN = 6e-3  # a sample expects more than it gets
cdef double LEAST_CHEAP_GAIN = 4e-4

cdef struct LocalSearch:
    Team* team
    const Options* options
    Role role
    uint64_t* seed
    Clustering* result
    Survey survey
    Snapshot snapshot
    bint is_sampled  # a sample judges each round, not all the points
    bint is_rough    # the start is
    bint is_cheap    # a round is
    bint is_undone   # the survey is of a proposal that was not kept


cdef inline intp round_of(const LocalSearch* search) noexcept nogil:
    """A start that is not rough has had its first round elsewhere."""
    return search.result.n_iter + (not search.is_rough)


cdef Sample draw_judges(LocalSearch* search) noexcept nogil:
    cdef const Survey* survey = &search.survey
    cdef intp n = survey.source.n_points, k = survey.k
    cdef const intp[::1] medoids = view(survey.medoids, k)
    cdef const double[::1] weights = draw_sample(
        search.team, &survey.source, medoids, view(survey.homes, n), view(survey.costs, n),
        count_judges(n, k, round_of(search)), random_bits(search.seed),
    )
    return select_points(search.team, &survey.source, weights, medoids[:0])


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
    if search.is_cheap or not is_diffuse:  # the lists are short
        effort.least_saving = LEAST_CHEAP_GAIN / 2
    elif is_first and not search.is_sampled:  # they are long, and another round follows anyway
        effort.least_saving = 1
    return effort


cdef double make_exchanges(LocalSearch* search, double loss, Move* gamble) noexcept nogil:
    """After a survey that gave this loss. Returns the one that the lists promise."""
    cdef Team* team = search.team
    cdef int64_t mark = memory_mark(team)
    cdef Survey* survey = &search.survey
    cdef Source judged = survey.source
    cdef intp n = judged.n_points, k = survey.k, slot
    cdef uint64_t[:, ::1] nearest = view_2d(survey.nearest, n, N_NEAREST)
    cdef intp[::1] medoids = view(search.result.medoids, k), homes = view(survey.homes, n)
    cdef const double[::1] costs = view(survey.costs, n)
    cdef Sample judges = Sample(span(0, n), judged.weights)
    cdef Neighbours neighbours
    cdef Groups nominees
    cdef Lists lists
    if search.is_sampled:
        judges = draw_judges(search)
        judged = sampled(team, &survey.source, judges, span(0, n))
        nearest = link_sample(team, &judged, judges.points, medoids, homes, costs)
    survey.is_exact = False
    for slot in range(k):
        homes[medoids[slot]] = k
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
    cdef double trial = survey_roughly(&search.survey)
    if not team.status:
        trial = make_exchanges(search, trial, &gamble)
    if team.status or trial >= loss:
        restore(&safe)
        return loss
    return trial


cdef bint needs_more_judges(const LocalSearch* search, double gain) noexcept nogil:
    cdef intp n = search.survey.source.n_points, k = search.survey.k, round = round_of(search)
    return (
        search.is_sampled
        and search.role != PILOT
        and count_judges(n, k, round + 1) > count_judges(n, k, round)
        and (gain > LARGE_GAIN or search.is_cheap and are_judges_few(n, k, round))
    )


cdef double survey_all(void* job) noexcept nogil:
    return survey_roughly(&(<LocalSearch*>job).survey)


cdef Proposal propose(void* job) noexcept nogil:
    cdef LocalSearch* search = <LocalSearch*>job
    cdef Move gamble = Move(NO_SLOT, 0)
    cdef double before = search.result.loss
    take_snapshot(&search.snapshot)
    if search.is_undone:
        survey_roughly(&search.survey)
    search.is_undone = False
    if search.team.status:
        return Proposal(NAN, NAN)
    cdef double loss = make_exchanges(search, before, &gamble)
    if gamble.slot != NO_SLOT and 1 - loss / before < SMALL_GAIN:
        loss = try_gamble(search, gamble, loss)
    return Proposal(loss, INFINITY if needs_more_judges(search, 1 - loss / before) else NAN)


cdef double conclude(void* job, double expected) noexcept nogil:
    cdef LocalSearch* search = <LocalSearch*>job
    return survey_exactly(&search.survey) if search.role == WHOLE else expected


cdef void undo(void* job) noexcept nogil:
    cdef LocalSearch* search = <LocalSearch*>job
    restore(&search.snapshot)
    search.is_undone, search.survey.is_exact = True, False


cdef Passes passes_of(LocalSearch* search) noexcept nogil:
    cdef Passes passes = Passes(search, survey_all, propose, conclude, NULL, LEAST_GAIN, False)
    if search.is_sampled:
        passes.undo = undo
    if search.role == PILOT:
        passes.least_gain = LEAST_PILOT_GAIN
    elif search.is_cheap:
        passes.least_gain, passes.is_cheap = LEAST_CHEAP_GAIN, True
    elif search.role == WHOLE and search.is_sampled:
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
    cdef double later_gain = 0
    cdef LocalSearch search
    search.team, search.options, search.role = team, options, role
    search.seed, search.result, search.snapshot = seed, result, open_snapshot(team, result, k)
    search.is_sampled, search.is_rough, search.is_undone = sample_size(n, k) < n, is_rough, False
    search.is_cheap = is_round_cheap(source, k) and (
        role == WHOLE or role == SAMPLED and has_few_features(source)
    )
    search.survey = open_survey(
        team, source, view(result.medoids, k), result.labels, result.costs, not search.is_sampled
    )
    search.survey.may_guess = is_rough and options.max_iter != 1
    if not team.status:
        later_gain = run_rounds(team, passes_of(&search), options, result)
    if not (team.status or search.survey.is_exact):
        result.loss = conclude(&search, result.loss)
    release_since(team, mark)
    return later_gain
