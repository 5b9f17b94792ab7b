"""Exchange medoids for other candidates until no exchange helps.

A round first screens every candidate, on all the threads. Classic PAM then makes the best exchange;
the eager search makes all that it finds among a shortlist. Each is confirmed from the distances,
and only a screening that finds nothing counts as convergence.
"""

from libc.math cimport INFINITY
from libc.stdint cimport int64_t, uint64_t
from cymedoids._core.assignment cimport assign, find_nearest
from cymedoids._core.runtime.ordering cimport sort_indices, tie_width
from cymedoids._core.runtime.platform cimport intp
from cymedoids._core.runtime.rng cimport random_below
from cymedoids._core.runtime.team cimport allocate, allocate_zeros, memory_mark, release_since
from cymedoids._core.runtime.views cimport view
from cymedoids._core.simd.dispatch cimport kernels
from cymedoids._core.simd.table cimport listing, span
from cymedoids._core.solvers.clustering cimport AUTO_START, RANDOM
from cymedoids._core.solvers.swap.dense.search cimport search_by_table
from cymedoids._core.solvers.swap.guessing cimport is_sampled, may_guess, thinning_for
from cymedoids._core.solvers.swap.sparse.search cimport (
    FINISHED,
    OUTGROWN,
    TOO_LONG,
    Outcome,
    lists_may_pay,
    search_by_lists,
)
from cymedoids._core.source.base cimport is_eligible, subset, weight_of
from cymedoids._core.source.symmetry cimport guide_of
from cymedoids._core.sums cimport distance_sums
from libc.string cimport memset


include "rehearsal.pxi"


cdef void find_single_medoid(Team* team, Source* source, Clustering* result) noexcept nogil:
    """With one medoid there is no second nearest, and one exchange reaches the optimum."""
    cdef double* totals = <double*>allocate(team, source.n_candidates, sizeof(double))
    cdef double bar
    cdef intp j
    distance_sums(team, source, view(totals, source.n_candidates))
    if team.status:
        return
    for j in range(source.n_candidates):
        if j != result.medoids[0] and not is_eligible(source, j):
            totals[j] = INFINITY
    bar = totals[kernels.first_smallest(totals, False, source.n_candidates)]
    bar += tie_width(bar)
    if totals[result.medoids[0]] > bar:
        j = 0
        while totals[j] > bar:
            j += 1
        result.medoids[0] = j
        result.n_swaps += 1
    result.n_iter += 1


cdef void search_exchanges(
    Team* team, Source* source, const Options* options, Clustering* result
) noexcept nogil:
    """For at least two medoids. A result without labels is a rehearsal's."""
    cdef Source mirror = guide_of(team, source)
    cdef Source* guide = &mirror if mirror.flipped != source.flipped else source
    cdef bint may_rehearse = (
        may_guess(options) and source.same_points and source.n_points >= SMALLEST_REHEARSED
    )
    cdef Outcome outcome = OUTGROWN if lists_may_pay(source, options) else TOO_LONG
    cdef int64_t mark = memory_mark(team)
    cdef intp n_swaps
    if may_rehearse and (options.start == AUTO_START or options.start == RANDOM):
        rehearse_on_sample(team, source, options, result)
    if may_rehearse and outcome == OUTGROWN and (
        has_crowds(team, guide, options.n_clusters, result.medoids)
    ):
        rehearse_without_crowds(team, source, guide, options, result)
        may_rehearse = False
    while outcome == OUTGROWN:
        n_swaps = result.n_swaps
        outcome = search_by_lists(team, source, guide, options, result)
        release_since(team, mark)
        if outcome == OUTGROWN and result.n_swaps == n_swaps:
            guide = source  # only a misleading guide makes lists grow without an exchange
        if outcome != FINISHED and may_rehearse:
            rehearse_without_crowds(team, source, guide, options, result)
            may_rehearse = False
    if outcome == TOO_LONG:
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
        sort_indices(view(result.medoids + options.n_fixed, k - options.n_fixed))
        result.loss = assign(
            team, source, listing(result.medoids, k), view(result.labels, source.n_points)
        )
        result.converged = not team.status
    else:
        search_exchanges(team, source, options, result)
    release_since(team, mark)
