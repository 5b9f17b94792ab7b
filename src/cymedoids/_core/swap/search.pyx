"""Exchange medoids for other candidates until no exchange helps.

A round first screens every candidate, on all the threads. Classic PAM then makes the best exchange;
the eager search makes all that it finds among a shortlist. Each is confirmed from the distances,
and only a screening that finds nothing counts as convergence.
"""

from libc.stdint cimport int64_t
from libc.string cimport memset

from cymedoids._core.clustering cimport AUTO_START, RANDOM
from cymedoids._core.dispatch cimport kernels
from cymedoids._core.kernels.table cimport listing
from cymedoids._core.runtime.ordering cimport sort_indices, tie_width
from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.team cimport allocate, allocate_zeros, memory_mark, release_since
from cymedoids._core.source.distance cimport subset, guide_of
from cymedoids._core.steps.assignment cimport assign
from cymedoids._core.steps.sums cimport distance_sums
from cymedoids._core.swap.dense.search cimport search_by_table
from cymedoids._core.swap.guessing cimport is_sampled, may_guess, thinning_for
from cymedoids._core.swap.sparse.search cimport search_by_lists

cdef enum:
    SMALLEST_REHEARSED = 1000
    REHEARSAL_ROUNDS = 2


cdef void find_single_medoid(Team* team, Source* source, Clustering* result) noexcept nogil:
    """With one medoid there is no second nearest, and one exchange reaches the optimum."""
    cdef double* totals = <double*>allocate(team, source.n_candidates, sizeof(double))
    cdef double bar
    cdef intp j = 0
    distance_sums(team, source, totals)
    if team.status:
        return
    bar = totals[kernels.first_smallest(totals, False, source.n_candidates)]
    bar += tie_width(bar)
    if totals[result.medoids[0]] > bar:
        while totals[j] > bar:
            j += 1
        result.medoids[0] = j
        result.n_swaps += 1
    result.n_iter += 1


cdef void rehearse(
    Team* team, const Source* source, const Options* options, Clustering* result
) noexcept nogil:
    """Search among a sample of the points first. Better medoids make all the lists shorter."""
    cdef int64_t mark = memory_mark(team)
    cdef intp n = source.n_points, k = options.n_clusters, count = 0, point, slot
    cdef intp thinning = thinning_for(n, k, 32)
    if thinning < 4 or n < SMALLEST_REHEARSED or not source.same_points:
        return
    cdef intp shift = 8 * result.medoids[k - 1]  # random, so that each run has its own sample
    cdef intp* points = <intp*>allocate(team, n, sizeof(intp))
    cdef intp* slots = <intp*>allocate_zeros(team, n, sizeof(intp))
    cdef Clustering trial
    cdef Source sample
    cdef Options brief = options[0]
    brief.max_iter = REHEARSAL_ROUNDS
    memset(&trial, 0, sizeof(Clustering))
    trial.medoids = <intp*>allocate(team, k, sizeof(intp))
    if team.status:
        return
    for slot in range(k):
        slots[result.medoids[slot]] = slot + 1
    for point in range(n):
        if slots[point]:
            trial.medoids[slots[point] - 1] = count
        if slots[point] or is_sampled(point + shift, thinning):
            points[count] = point
            count += 1
    sample = subset(team, source, listing(points, count), listing(points, count))
    search_exchanges(team, &sample, &brief, &trial)
    for slot in range(k):
        result.medoids[slot] = points[trial.medoids[slot]]
    result.n_swaps += trial.n_swaps
    release_since(team, mark)


cdef void search_exchanges(
    Team* team, Source* source, const Options* options, Clustering* result
) noexcept nogil:
    """For at least two medoids. A result without labels is a rehearsal's."""
    cdef Source mirror = guide_of(team, source)
    cdef Source* guide = &mirror if mirror.flipped != source.flipped else source
    if may_guess(options) and (options.start == AUTO_START or options.start == RANDOM):
        rehearse(team, source, options, result)
    if not search_by_lists(team, source, guide, options, result):
        search_by_table(team, source, guide, options, result)


cdef void swap_search(
    Team* team, Source* source, const Options* options, Clustering* result
) noexcept nogil:
    """Improve `result.medoids`, and fill in the labels and the loss unless it is stopped."""
    cdef int64_t mark = memory_mark(team)
    cdef intp k = options.n_clusters
    if k == options.n_fixed or k == source.n_candidates or k == 1:
        if k > options.n_fixed and k == 1:
            find_single_medoid(team, source, result)
        sort_indices(result.medoids + options.n_fixed, k - options.n_fixed)
        result.loss = assign(team, source, listing(result.medoids, k), result.labels)
        result.converged = not team.status
    else:
        search_exchanges(team, source, options, result)
    release_since(team, mark)
