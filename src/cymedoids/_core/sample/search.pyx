"""The swap search on a weighted sample, then refinement against all the points.

Half of the sample, the pilot, is drawn by weight. Its medoids show which points are badly served,
and the other half is drawn by that cost, so that it holds the small, remote groups.
"""

from libc.math cimport INFINITY, NAN, sqrt
from libc.stdint cimport int64_t
from libc.string cimport memcpy

from cymedoids._core.assignment cimport find_nearest, settle_labels
from cymedoids._core.clustering cimport RANDOM
from cymedoids._core.distance cimport CONDENSED, FEATURES, MATRIX, subset, weight_of
from cymedoids._core.kernels.table cimport Picks, listing, part, span
from cymedoids._core.matrix cimport keep_if_expensive
from cymedoids._core.ordering cimport sort_indices
from cymedoids._core.rng cimport random_bits
from cymedoids._core.sample.draw cimport Draw, Rows, draw, row_weight, weigh_sample
from cymedoids._core.sample.refine cimport refine
from cymedoids._core.starts cimport choose_start
from cymedoids._core.swap.search cimport swap_search
from cymedoids._core.team cimport (
    OUT_OF_TIME,
    SUCCESS,
    allocate,
    allocate_zeros,
    memory_mark,
    release_since,
    report,
)

cdef enum:
    SMALLEST_SAMPLE = 8000
    LARGEST_SAMPLE = 16000  # its matrix can be kept
    ROWS_PER_MEDOID = 16
    ALWAYS_AFFORDABLE_ROWS = 20000

cdef double AFFORDABLE_WORK = 5e10    # rows² × (features + 16)
cdef double GATHER_NANOSECONDS = 2.0  # for scattered cells of a matrix


cdef intp sample_size(intp n_points, intp n_clusters) noexcept nogil:
    """About the size at which a pass over the sample's pairs costs as much as an assignment."""
    cdef intp size = <intp>sqrt(<double>n_points * n_clusters)
    size = max(<intp>SMALLEST_SAMPLE, min(size, <intp>LARGEST_SAMPLE))
    return min(max(size, ROWS_PER_MEDOID * n_clusters), n_points)


cdef bint swap_is_affordable(const Source* source, intp n_clusters) noexcept nogil:
    """What "auto" asks. A stored matrix always is: the search only reads it a few times."""
    cdef double n = source.n_points
    if source.kind == MATRIX or source.kind == CONDENSED:
        return True
    if n <= max(<intp>ALWAYS_AFFORDABLE_ROWS, sample_size(source.n_points, n_clusters)):
        return True
    return source.kind == FEATURES and n * n * (source.points.n_columns + 16) <= AFFORDABLE_WORK


cdef Picks union_of(Team* team, Draw first, Draw second, Picks medoids) noexcept nogil:
    """Each of their rows once, in ascending order."""
    cdef intp total = first.count + second.count + medoids.count, count = 0, p
    cdef intp* rows = <intp*>allocate(team, total, sizeof(intp))
    if rows == NULL:
        return span(0, 0)
    for p in range(first.count):
        rows[p] = first.rows[p].index
    for p in range(second.count):
        rows[first.count + p] = second.rows[p].index
    memcpy(rows + total - medoids.count, medoids.listed, medoids.count * sizeof(intp))
    sort_indices(rows, total)
    for p in range(total):
        if p == 0 or rows[p] != rows[count - 1]:
            rows[count] = rows[p]
            count += 1
    return listing(rows, count)


cdef intp position_of(Picks ascending, intp row) noexcept nogil:
    cdef intp low = 0, high = ascending.count - 1
    while low < high:
        if ascending.listed[(low + high) // 2] < row:
            low = (low + high) // 2 + 1
        else:
            high = (low + high) // 2
    return low


cdef void search_sample(
    Team* team, const Source* source, Picks rows, const double* weights, const Options* options,
    Start start, intp n_given, uint64_t* seed, Clustering* result,
) noexcept nogil:
    """Replace the medoids by those of some weighted rows, which include the given ones."""
    cdef int64_t mark = memory_mark(team)
    cdef intp k = options.n_clusters, c
    cdef Source sample = subset(
        team, source, rows, rows if source.same_points else span(0, source.n_candidates)
    )
    cdef Clustering found = result[0]
    found.medoids = <intp*>allocate(team, k, sizeof(intp))
    found.labels = <intp*>allocate(team, rows.count, sizeof(intp))
    found.n_iter, found.converged = 0, False
    if team.status:
        return
    sample.weights = weights
    if source.same_points and (source.kind == MATRIX or source.kind == CONDENSED):
        sample.nanoseconds = GATHER_NANOSECONDS
    if options.max_iter != 0:
        keep_if_expensive(team, &sample)
    for c in range(k):
        found.medoids[c] = result.medoids[c]
        if source.same_points and c < n_given:
            found.medoids[c] = position_of(rows, result.medoids[c])
    if team.status:
        return
    choose_start(team, &sample, start, found.medoids, n_given, k, seed)
    if options.max_iter != 0 and not team.status:
        swap_search(team, &sample, options, &found)
    if team.status == SUCCESS or team.status == OUT_OF_TIME:
        for c in range(k):
            result.medoids[c] = (
                rows.listed[found.medoids[c]] if source.same_points else found.medoids[c]
            )
    result.n_swaps, result.converged = found.n_swaps, found.converged
    release_since(team, mark)


cdef void label_points(
    Team* team, const Source* source, intp k, Clustering* result, double* costs
) noexcept nogil:
    report(team, "assign", 0, 0, NAN)
    find_nearest(
        team, source, span(0, source.n_points), listing(result.medoids, k), result.labels, costs
    )
    if not team.status:
        result.loss = settle_labels(source, listing(result.medoids, k), result.labels, costs)


cdef double* pilot_weights(
    Team* team, const Source* source, Picks rows, double limit
) noexcept nogil:
    cdef double* out = <double*>allocate(team, rows.count, sizeof(double))
    cdef intp p
    for p in range(rows.count if out != NULL else 0):
        out[p] = max(weight_of(source, rows.listed[p]), 1 / limit)
    return out


cdef double* sample_weights(
    Team* team, Rows everything, Picks rows, double weight_limit, double cost_limit, intp k
) noexcept nogil:
    cdef double* cluster_weights = <double*>allocate_zeros(team, k, sizeof(double))
    cdef double* weights = <double*>allocate(team, rows.count, sizeof(double))
    cdef double* costs = <double*>allocate(team, rows.count, sizeof(double))
    cdef intp* labels = <intp*>allocate(team, rows.count, sizeof(intp))
    cdef double* out = <double*>allocate(team, rows.count, sizeof(double))
    cdef intp p, row
    if team.status:
        return NULL
    for row in range(everything.count):
        cluster_weights[everything.labels[row]] += row_weight(everything, row)
    for p in range(rows.count):
        row = rows.listed[p]
        weights[p], labels[p] = row_weight(everything, row), everything.labels[row]
        costs[p] = everything.costs[row]
    weigh_sample(
        team, Rows(rows.count, weights, labels, costs), weight_limit, cost_limit,
        cluster_weights, k, out,
    )
    return out


cdef void keep_better(
    Team* team, const Source* source, intp k, const intp* rival, double rival_loss,
    Clustering* result, double* costs,
) noexcept nogil:
    if not team.status and rival_loss < result.loss:
        memcpy(result.medoids, rival, k * sizeof(intp))
        label_points(team, source, k, result, costs)


cdef void sample_search(
    Team* team, Source* source, const Options* options, Start start, intp n_given, uint64_t* seed,
    Clustering* result,
) noexcept nogil:
    """Complete and improve the given medoids. Fills in labels and loss unless `max_iter` is 0."""
    cdef int64_t mark = memory_mark(team)
    cdef intp n = source.n_points, k = options.n_clusters, half = sample_size(n, k) // 2
    cdef double* costs = <double*>allocate(team, n, sizeof(double))
    cdef intp* given = <intp*>allocate(team, k, sizeof(intp))
    cdef double given_loss = INFINITY
    cdef Rows everything = Rows(n, source.weights, result.labels, NULL)
    cdef Picks medoids = listing(result.medoids, k if source.same_points else 0), rows
    cdef Draw pilot, costly
    # The time limit needs an answer from now on.
    choose_start(team, source, RANDOM, result.medoids, n_given, k, seed)
    if team.status or (n_given == k and options.max_iter == 0):
        return
    if n_given == k:
        memcpy(given, result.medoids, k * sizeof(intp))
        label_points(team, source, k, result, costs)
        given_loss = result.loss

    report(team, "sample", 0, 2, NAN)
    pilot = draw(team, everything, 0, half, INFINITY, random_bits(seed))
    rows = union_of(
        team, pilot, Draw(NULL, 0, 0), part(medoids, 0, n_given if pilot.count >= k else k)
    )
    search_sample(
        team, source, rows, pilot_weights(team, source, rows, pilot.limit), options,
        start, n_given, seed, result,
    )
    if options.max_iter != 0 and not team.status:
        label_points(team, source, k, result, costs)
    if options.max_iter == 0 or team.status:
        release_since(team, mark)
        return

    report(team, "sample", 1, 2, result.loss)
    everything.costs = costs
    costly = draw(team, everything, 0, half, INFINITY, random_bits(seed))
    rows = union_of(team, pilot, costly, medoids)
    search_sample(
        team, source, rows, sample_weights(team, everything, rows, pilot.limit, costly.limit, k),
        options, start, k, seed, result,
    )
    label_points(team, source, k, result, costs)
    keep_better(team, source, k, given, given_loss, result, costs)
    refine(team, source, options, seed, result, costs)
    release_since(team, mark)
