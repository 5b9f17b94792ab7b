"""The sample method on one machine.

Unless its clusters are very large, the local search takes all the rows. Otherwise each round runs
it on a new sample and on the nominees of all the rows, as on Dask.
"""

from libc.math cimport INFINITY, NAN
from libc.stdint cimport int64_t

from cymedoids._core.assignment cimport find_nearest, settle_labels
from cymedoids._core.runtime.call cimport Call
from cymedoids._core.runtime.ordering cimport Groups, position_of
from cymedoids._core.runtime.rng cimport random_bits
from cymedoids._core.runtime.team cimport (
    OUT_OF_TIME,
    SUCCESS,
    memory_mark,
    release_since,
    report,
    set_time_limit,
)
from cymedoids._core.runtime.views cimport address, copy, new_doubles, new_indices, view
from cymedoids._core.simd.table cimport Picks, pick
from cymedoids._core.solvers.clustering cimport RANDOM
from cymedoids._core.solvers.sample.draw cimport (
    Sample,
    draw_pilot,
    draw_sample,
    sampled,
    select_points,
)
from cymedoids._core.solvers.sample.local cimport PILOT, SAMPLED, WHOLE, search_locally
from cymedoids._core.solvers.sample.nearest cimport link_sample
from cymedoids._core.solvers.sample.neighbours cimport Neighbours, link_back
from cymedoids._core.solvers.sample.nominate cimport MOST_NOMINEES, nominate
from cymedoids._core.solvers.sample.plan cimport (
    has_few_features,
    is_searched_in_place,
    is_too_small_to_sample,
    pilot_size,
    sample_size,
)
from cymedoids._core.solvers.sample.rounds cimport (
    LEAST_OUTER_GAIN,
    Passes,
    Proposal,
    Snapshot,
    open_snapshot,
    restore,
    run_rounds,
    take_snapshot,
)
from cymedoids._core.solvers.starts cimport choose_start
from cymedoids._core.solvers.swap.search cimport swap_search
from cymedoids._core.source.base cimport CONDENSED, MATRIX, all_candidates, all_points, picks_of
from cymedoids._core.source.coarse cimport has_coarse_form
from cymedoids._core.source.handle cimport Distances
from cymedoids._core.source.matrix cimport is_kept_unasked, keep_if_expensive

cdef double GATHER_NANOSECONDS = 2.0  # for scattered cells of a matrix

cdef double ECHO = 0.5   # the share of its later gains that `search_sample` expects again
cdef double LUCK = 0.06  # of a cluster's loss, that a new sample may save by one more exchange

cdef struct Job:
    Team* team
    const Source* source
    const Options* options
    Clustering* result
    uint64_t* seed
    double* costs   # by point, with the result's labels
    Snapshot snapshot
    bint is_undone  # the labels are those of a proposal that was not kept


cdef inline intp[::1] medoids_of(const Job* job) noexcept nogil:
    return view(job.result.medoids, job.options.n_clusters)


cdef Proposal search_sample(
    Team* team, Source* source, const Options* options, uint64_t* seed, Clustering* result
) noexcept nogil:
    """Complete the given medoids by the options' start. Unless `max_iter` is 0, improve them.

    Medoids that move after the first round have no nominees near them. So what they gain then
    tells what another round on all the rows would, unless features are so few that any sample has
    a row in the right place.
    """
    cdef intp k = options.n_clusters
    cdef bint is_local = source.same_points and not is_too_small_to_sample(source, k)
    cdef bint is_pilot = options.n_given < k
    cdef double next_gain = NAN, later_gain
    cdef Options endless = options[0]
    endless.max_iter, result.n_iter, result.converged = -1, 0, False
    result.labels, result.costs = address(new_indices(team, source.n_points)), NULL
    if options.max_iter != 0 and not is_local and is_kept_unasked(source, k):
        keep_if_expensive(team, source)
    team.keep_progress = True  # a sample's loss would be taken for the whole
    choose_start(team, source, options.start, view(result.medoids, k), options.n_given, seed)
    if options.max_iter != 0 and not team.status:
        if is_local:
            later_gain = search_locally(
                team, source, &endless, PILOT if is_pilot else SAMPLED, is_pilot, seed, result
            )
            next_gain = LUCK / k + (0 if has_few_features(source) else ECHO * later_gain)
        else:
            swap_search(team, source, &endless, result)
    team.keep_progress = False
    return Proposal(result.loss, next_gain)


cdef Proposal search_among(
    Job* job, const double[::1] weights, const intp[::1] also, Start start, intp n_given
) noexcept nogil:
    """`search_sample` on the points of some weight.

    The candidates are those points and `also`, which holds the given medoids; or all the sites.
    """
    cdef Team* team = job.team
    cdef bint same_points = job.source.same_points
    cdef Sample chosen = select_points(team, job.source, weights, also if same_points else also[:0])
    cdef Picks candidates = chosen.points if same_points else all_candidates(job.source)
    cdef Source sample = sampled(team, job.source, chosen, candidates)
    cdef intp[::1] medoids = medoids_of(job), positions = new_indices(team, medoids.shape[0])
    cdef Options options = job.options[0]
    cdef Clustering found = job.result[0]
    cdef intp c
    if team.status:
        return Proposal(NAN, NAN)
    options.start, options.n_given, found.medoids = start, n_given, address(positions)
    if same_points and (sample.kind == MATRIX or sample.kind == CONDENSED):
        sample.nanoseconds = GATHER_NANOSECONDS
    for c in range(n_given):
        positions[c] = position_of(candidates, medoids[c])
    cdef Proposal proposal = search_sample(team, &sample, &options, job.seed, &found)
    if team.status == SUCCESS or team.status == OUT_OF_TIME:
        for c in range(medoids.shape[0]):
            medoids[c] = pick(candidates, positions[c])
        job.result.n_swaps = found.n_swaps
    return proposal


cdef void search_pilot(Job* job, Start start, intp n_given) noexcept nogil:
    """The medoids, random so far, join the pilot, so that it has enough candidates."""
    cdef const Source* source = job.source
    cdef int64_t mark = memory_mark(job.team)
    cdef intp size = pilot_size(
        source.n_points, job.options.n_clusters, source.nanoseconds,
        start == RANDOM and job.options.max_iter != 0,
    )
    if size:
        report(job.team, "sample", 0, 0, NAN)
        search_among(
            job, draw_pilot(job.team, source, size, random_bits(job.seed)), medoids_of(job),
            start, n_given,
        )
    release_since(job.team, mark)


cdef intp[::1] medoids_and_nominees(Job* job, const double[::1] weights) noexcept nogil:
    """Every eligible row takes part, and the points of some weight judge."""
    cdef Team* team = job.team
    cdef intp k = job.options.n_clusters
    cdef intp[::1] medoids = medoids_of(job), rows = new_indices(team, k * (1 + MOST_NOMINEES))
    cdef const intp[::1] homes = view(job.result.labels, job.source.n_points)
    cdef const double[::1] costs = view(job.costs, job.source.n_points)
    cdef Sample judges = select_points(team, job.source, weights, medoids[:0])
    cdef Source judged = sampled(team, job.source, judges, all_candidates(job.source))
    cdef Neighbours neighbours = link_back(
        team, &judged, link_sample(team, &judged, judges.points, medoids, homes, costs), k
    )
    cdef Groups nominees
    if not team.status:
        nominees = nominate(team, &judged, &neighbours, homes, costs, random_bits(job.seed))
    if team.status:
        return medoids
    copy(rows, medoids)
    copy(rows[k:], view(nominees.members, nominees.starts[k]))
    return rows[:k + nominees.starts[k]]


cdef double survey(void* context) noexcept nogil:
    cdef Job* job = <Job*>context
    cdef intp[::1] labels = view(job.result.labels, job.source.n_points)
    cdef double[::1] costs = view(job.costs, job.source.n_points)
    cdef Picks medoids = picks_of(medoids_of(job))
    find_nearest(job.team, job.source, all_points(job.source), medoids, labels, costs)
    return NAN if job.team.status else settle_labels(job.source, medoids, labels, costs)


cdef Proposal propose(void* context) noexcept nogil:
    cdef Job* job = <Job*>context
    cdef int64_t mark = memory_mark(job.team)
    cdef intp n = job.source.n_points, k = job.options.n_clusters
    cdef intp[::1] rows = medoids_of(job)
    cdef const double[::1] weights = draw_sample(
        job.team, job.source, rows, view(job.result.labels, n), view(job.costs, n),
        sample_size(n, k), random_bits(job.seed),
    )
    take_snapshot(&job.snapshot)
    if job.source.same_points:
        rows = medoids_and_nominees(job, weights)
    cdef Proposal proposal = search_among(job, weights, rows, RANDOM, k)
    release_since(job.team, mark)
    return proposal


cdef void undo(void* context) noexcept nogil:
    cdef Job* job = <Job*>context
    restore(&job.snapshot)
    job.is_undone = True


cdef void search_in_place(Job* job, bint is_given) noexcept nogil:
    """The search may trust coarse distances, so exact ones check that a given start gained."""
    cdef double given_loss = INFINITY
    if is_given and has_coarse_form(job.source):
        given_loss = survey(job)
        take_snapshot(&job.snapshot)
    search_locally(job.team, job.source, job.options, WHOLE, not is_given, job.seed, job.result)
    if job.result.loss > given_loss and not job.team.status:
        undo(job)


cdef void sample_search(
    Team* team, Source* source, const Options* options, Start start, intp n_given, uint64_t* seed,
    Clustering* result,
) noexcept nogil:
    """Complete and improve the given medoids. Fills in labels and loss unless `max_iter` is 0."""
    cdef int64_t mark = memory_mark(team)
    cdef intp n = source.n_points, k = options.n_clusters
    cdef Job job = Job(
        team, source, options, result, seed, NULL, open_snapshot(team, result, k), False
    )
    cdef Passes passes = Passes(&job, survey, propose, NULL, undo, LEAST_OUTER_GAIN, False)
    # The time limit needs an answer from now on.
    choose_start(team, source, RANDOM, medoids_of(&job), n_given, seed)
    if n_given < k:
        search_pilot(&job, start, n_given)
    if options.max_iter != 0 and not team.status:
        job.costs = result.costs if result.costs != NULL else address(new_doubles(team, n))
        if is_searched_in_place(source, k):
            search_in_place(&job, n_given == k)
        elif not team.status:
            run_rounds(team, passes, options, result)
        if job.is_undone:
            result.loss = survey(&job)
        result.has_costs = job.costs == result.costs and source.noise == 0 and not team.status
    release_since(team, mark)


def search_rows(Call call, Distances distances, Options options, intp[::1] medoids):
    """`search_sample`. Returns the fields of its proposal, which are NaN if there was no search."""
    cdef Source source = distances.source
    cdef Clustering result
    cdef Proposal proposal
    result.medoids, result.n_medoids = &medoids[0], medoids.shape[0]
    result.loss, result.n_swaps = NAN, 0
    with call, nogil:
        set_time_limit(&call.team, options.time_limit)
        proposal = search_sample(&call.team, &source, &options, &options.seed, &result)
    return proposal.loss, proposal.next_gain
