"""Refinement against all the points: move medoids to their clusters' centres, and reassign."""

from libc.stdint cimport int64_t
from libc.string cimport memset

from cymedoids._core.alternate cimport reassign
from cymedoids._core.assignment cimport settle_labels
from cymedoids._core.distance cimport weight_of
from cymedoids._core.kernels.table cimport Picks, listing
from cymedoids._core.ordering cimport Ranked, tie_width
from cymedoids._core.platform cimport intp
from cymedoids._core.rng cimport random_bits
from cymedoids._core.sample.shortlist cimport shortlist
from cymedoids._core.team cimport allocate, allocate_zeros, memory_mark, release_since, report
from cymedoids._core.update cimport update_medoids

cdef double LEAST_GAIN = 3e-4  # of the loss: a round that gains less is the last


cdef intp move_to_centres(
    Team* team, const Source* source, Clustering* result, const double* costs, intp k,
    uint64_t seed, char* open_to_change,
) noexcept nogil:
    """Like `update_medoids`, but among a shortlist."""
    cdef int64_t mark = memory_mark(team)
    cdef Ranked* best = <Ranked*>allocate(team, k, sizeof(Ranked))
    cdef double* totals = <double*>allocate_zeros(team, k, sizeof(double))
    cdef intp point, c, n_moved = 0
    shortlist(team, source, result.labels, result.labels, k, open_to_change, 1, seed, best)
    if team.status:
        return 0
    for point in range(source.n_points):
        totals[result.labels[point]] += weight_of(source, point) * costs[point]
    for c in range(k):
        open_to_change[c] = (
            best[c].key < totals[c] - tie_width(totals[c]) and best[c].index != result.medoids[c]
        )
        if open_to_change[c]:
            result.medoids[c] = best[c].index
            n_moved += 1
    release_since(team, mark)
    return n_moved


cdef void refine(
    Team* team, const Source* source, const Options* options, uint64_t* seed, Clustering* result,
    double* costs,
) noexcept nogil:
    """Lower the loss of a result whose labels and costs are up to date, and keep them so."""
    cdef intp k = options.n_clusters, n_moved
    cdef Picks medoids = listing(result.medoids, k)
    cdef char* moved = <char*>allocate(team, k, 1)
    cdef double before
    while result.n_iter != options.max_iter and not team.status:
        report(team, "refine", result.n_iter, 0, result.loss)
        memset(moved, True, k)
        memset(moved, False, options.n_fixed)
        if source.same_points:
            n_moved = move_to_centres(team, source, result, costs, k, random_bits(seed), moved)
        else:
            n_moved = update_medoids(team, source, result.labels, result.medoids, k, moved, NULL)
        if n_moved:
            reassign(team, source, medoids, moved, result.labels, costs)
        if team.status:
            return
        result.n_iter += 1
        result.n_swaps += n_moved
        before, result.loss = result.loss, settle_labels(source, medoids, result.labels, costs)
        if before - result.loss <= LEAST_GAIN * before:
            return
    result.converged = False
