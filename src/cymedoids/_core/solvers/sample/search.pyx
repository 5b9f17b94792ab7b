"""The swap search for many points: on a pilot sample first, then in rounds that see them all.

A round moves each medoid to its cluster's centre, and lets the swap search choose among the most
central points and some badly served ones. It judges them by a sample of which one half is drawn by
weight and one half by cost, so that small, remote groups are in it.
"""

from libc.math cimport INFINITY, NAN
from libc.stdint cimport int64_t
from libc.string cimport memcpy, memset

from cymedoids._core.assignment cimport find_nearest, reassign, settle_labels
from cymedoids._core.runtime.ordering cimport Ranked, position_of, sort_indices, tie_width
from cymedoids._core.runtime.rng cimport random_bits
from cymedoids._core.runtime.team cimport (
    OUT_OF_TIME,
    SUCCESS,
    allocate,
    allocate_zeros,
    memory_mark,
    release_since,
    report,
)
from cymedoids._core.runtime.views cimport flag, view
from cymedoids._core.simd.table cimport Picks, listing, pick, span
from cymedoids._core.solvers.clustering cimport RANDOM
from cymedoids._core.solvers.sample.draw cimport Draw, Rows, draw, weigh_sample
from cymedoids._core.solvers.sample.nearby cimport assign_nearby, can_look_nearby
from cymedoids._core.solvers.sample.plan cimport (
    FINISHED,
    SEARCH,
    Effort,
    Round,
    next_round,
    plan_effort,
)
from cymedoids._core.solvers.sample.shortlist cimport shortlist
from cymedoids._core.solvers.starts cimport choose_start
from cymedoids._core.solvers.swap.search cimport swap_search
from cymedoids._core.source.base cimport CONDENSED, MATRIX, subset, weight_of
from cymedoids._core.source.matrix cimport keep_if_expensive
from cymedoids._core.update cimport update_medoids


cdef struct Job:
    Team* team
    const Source* source
    const Options* options
    Clustering* result
    uint64_t* seed
    intp k
    Effort effort
    double* costs   # by point, with the labels
    intp* assigned  # the medoids that those refer to


include "subsearch.pxi"


cdef Draw draw_points(Job* job, intp size, const double* costs) noexcept nogil:
    cdef Rows rows = Rows(job.source.n_points, job.source.weights, NULL, costs)
    return draw(job.team, rows, 0, size, INFINITY, random_bits(job.seed))


cdef void search_pilot(Job* job, Start start, intp n_given) noexcept nogil:
    cdef const Source* source = job.source
    cdef Draw drawn = draw_points(job, job.effort.pilot, NULL)
    cdef intp n_added = n_given if drawn.count >= job.k and source.eligible == NULL else job.k, p
    cdef Picks rows = union_of(job, drawn, Draw(NULL, 0, 0), n_added if source.same_points else 0)
    cdef double* weights = <double*>allocate(job.team, rows.count, sizeof(double))
    if job.team.status:
        return
    for p in range(rows.count):
        weights[p] = max(weight_of(source, rows.listed[p]), 1 / drawn.limit)
    search_among(
        job, rows, weights, rows if source.same_points else span(0, source.n_candidates),
        start, n_given, job.options.max_iter != 0,
    )


cdef Draw move_to_centres(Job* job, intp depth) noexcept nogil:
    """The medoid update. Returns each cluster's `depth` most central points."""
    cdef Team* team = job.team
    cdef const Source* source = job.source
    cdef Clustering* result = job.result
    cdef intp k = job.k, point, c
    cdef Ranked* central = <Ranked*>allocate(team, k * depth, sizeof(Ranked))
    cdef double* totals = <double*>allocate_zeros(team, k, sizeof(double))
    cdef char* free = <char*>allocate_zeros(team, k, 1)
    if team.status:
        return Draw(NULL, 0, 0)
    memset(free + job.options.n_fixed, True, k - job.options.n_fixed)
    if not source.same_points:
        result.n_swaps += update_medoids(
            team, source, view(result.labels, source.n_points), view(result.medoids, k),
            view(<flag*>free, k),
        )
        return Draw(NULL, 0, 0)

    shortlist(team, source, result.labels, result.labels, k, depth, random_bits(job.seed), central)
    if team.status:
        return Draw(NULL, 0, 0)
    for point in range(source.n_points):
        totals[result.labels[point]] += weight_of(source, point) * job.costs[point]
    for c in range(job.options.n_fixed, k):
        if central[c * depth].key < totals[c] - tie_width(totals[c]):
            result.n_swaps += result.medoids[c] != central[c * depth].index
            result.medoids[c] = central[c * depth].index
    return Draw(central, k * depth, 0)


cdef const double* draw_sample(Job* job, Picks* points) noexcept nogil:
    """Choose the points that judge a search, and return their weights."""
    cdef Team* team = job.team
    cdef const Source* source = job.source
    cdef Draw heavy = draw_points(job, job.effort.sample // 2, NULL)
    cdef Draw costly = draw_points(job, job.effort.sample // 2, job.costs)
    cdef Picks rows = union_of(job, heavy, costly, 0)
    cdef double* cluster_weights = <double*>allocate_zeros(team, 2 * job.k, sizeof(double))
    cdef double* weights = <double*>allocate(team, rows.count, sizeof(double))
    cdef double* costs = <double*>allocate(team, rows.count, sizeof(double))
    cdef intp* labels = <intp*>allocate(team, rows.count, sizeof(intp))
    cdef double* out = <double*>allocate(team, rows.count + job.k, sizeof(double))
    cdef intp p, row
    if team.status:
        return NULL
    for row in range(source.n_points):
        cluster_weights[job.result.labels[row]] += weight_of(source, row)
    for p in range(rows.count):
        row = rows.listed[p]
        weights[p], labels[p] = weight_of(source, row), job.result.labels[row]
        costs[p] = job.costs[row]
    weigh_sample(
        Rows(rows.count, weights, labels, costs), heavy.limit, costly.limit,
        cluster_weights, job.k, out, cluster_weights + job.k,
    )
    if source.same_points:
        memcpy(<intp*>rows.listed + rows.count, job.result.medoids, job.k * sizeof(intp))
        rows.count += job.k
    points[0] = rows
    return out


cdef void search_shortlist(Job* job, Draw central) noexcept nogil:
    cdef const Source* source = job.source
    cdef Picks points = span(0, source.n_points), candidates = span(0, source.n_candidates)
    cdef const double* weights = draw_sample(job, &points) if job.effort.sampled else source.weights
    if source.same_points:
        candidates = union_of(
            job, central, draw_points(job, job.effort.outsiders, job.costs), job.k
        )
    if not job.team.status:
        search_among(job, points, weights, candidates, RANDOM, job.k, True)


cdef void catch_up_labels(Job* job) noexcept nogil:
    """Bring labels, costs and loss up to date. A medoid that stayed keeps its cluster's number."""
    cdef Team* team = job.team
    cdef intp* medoids = job.result.medoids
    cdef intp k = job.k, n_moved = 0, c, p = 0
    cdef char* moved = <char*>allocate(team, k, 1)
    cdef char* is_new = <char*>allocate_zeros(team, job.source.n_candidates, 1)
    cdef intp* old = <intp*>allocate(team, k, sizeof(intp))
    if team.status:
        return
    memcpy(old, job.assigned, k * sizeof(intp))
    for c in range(k):
        is_new[medoids[c]] = True
    for c in range(k):
        moved[c] = job.assigned[c] < 0 or not is_new[job.assigned[c]]
        n_moved += moved[c]
        if not moved[c]:
            is_new[job.assigned[c]] = False
    for c in range(k):
        if moved[c]:
            while not is_new[medoids[p]]:
                p += 1
            job.assigned[c], p = medoids[p], p + 1
    memcpy(medoids, job.assigned, k * sizeof(intp))

    if old[0] >= 0 and 8 * n_moved >= k and can_look_nearby(job.source, k):
        assign_nearby(team, job.source, old, listing(medoids, k), job.result.labels, job.costs)
    elif 2 * n_moved >= k:
        find_nearest(
            team, job.source, span(0, job.source.n_points), listing(medoids, k),
            view(job.result.labels, job.source.n_points), view(job.costs, job.source.n_points),
        )
    elif n_moved:
        reassign(
            team, job.source, listing(medoids, k), view(<flag*>moved, k),
            view(job.result.labels, job.source.n_points), view(job.costs, job.source.n_points),
        )
    if not team.status:
        job.result.loss = settle_labels(
            job.source, listing(medoids, k), view(job.result.labels, job.source.n_points),
            view(job.costs, job.source.n_points),
        )


cdef void refine(Job* job) noexcept nogil:
    cdef Team* team = job.team
    cdef Clustering* result = job.result
    cdef intp* previous = <intp*>allocate(team, job.k, sizeof(intp))
    cdef int64_t mark = memory_mark(team)
    cdef Round step = SEARCH if result.loss > 0 and job.options.n_fixed < job.k else FINISHED
    cdef double before
    while step != FINISHED and result.n_iter != job.options.max_iter and not team.status:
        report(team, "refine", result.n_iter, 0, result.loss)
        before = result.loss
        memcpy(previous, result.medoids, job.k * sizeof(intp))
        if step == SEARCH:
            search_shortlist(job, move_to_centres(job, job.effort.depth))
        else:
            move_to_centres(job, 1)
        release_since(team, mark)
        catch_up_labels(job)
        if team.status or result.loss > before:  # only a loss on all the points is believed
            memcpy(result.medoids, previous, job.k * sizeof(intp))
            catch_up_labels(job)
        if not team.status:
            result.n_iter += 1
            step = next_round(
                job.effort, step, result.n_iter, job.options.max_iter, before, result.loss
            )
    result.converged = step == FINISHED


cdef void sample_search(
    Team* team, Source* source, const Options* options, Start start, intp n_given, uint64_t* seed,
    Clustering* result,
) noexcept nogil:
    """Complete and improve the given medoids. Fills in labels and loss unless `max_iter` is 0."""
    cdef int64_t mark = memory_mark(team)
    cdef intp n = source.n_points, k = options.n_clusters
    cdef Job job
    job.team, job.source, job.options, job.result = team, source, options, result
    job.seed, job.k, job.effort = seed, k, plan_effort(n, k, source.nanoseconds)
    # The time limit needs an answer from now on.
    choose_start(team, source, RANDOM, view(result.medoids, k), n_given, seed)
    if n_given < k:
        report(team, "sample", 0, 0, NAN)
        search_pilot(&job, start, n_given)
        release_since(team, mark)
    if options.max_iter != 0:
        job.costs = <double*>allocate(team, n, sizeof(double))
        job.assigned = <intp*>allocate(team, k, sizeof(intp))
        report(team, "assign", 0, 0, NAN)
    if options.max_iter != 0 and not team.status:
        memset(job.assigned, -1, k * sizeof(intp))
        catch_up_labels(&job)
        refine(&job)
    release_since(team, mark)
